<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.verbena</groupId>
    <artifactId>verbena</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>tools</artifactId>
  <description>The verbena command.</description>

  <dependencies>
    <dependency>
      <groupId>io.verbena</groupId>
      <artifactId>transport</artifactId>
    </dependency>
    <dependency>
      <groupId>io.verbena</groupId>
      <artifactId>channel</artifactId>
    </dependency>
    <dependency>
      <groupId>io.verbena</groupId>
      <artifactId>subnet-manager</artifactId>
    </dependency>
    <dependency>
      <groupId>io.verbena</groupId>
      <artifactId>fabric</artifactId>
    </dependency>
    <dependency>
      <groupId>io.verbena</groupId>
      <artifactId>verbs-shim</artifactId>
    </dependency>
    <dependency>
      <groupId>io.verbena</groupId>
      <artifactId>nic-offload</artifactId>
    </dependency>
    <dependency>
      <groupId>io.verbena</groupId>
      <artifactId>diagnostics</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
      <version>2.2.2</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>2.23.0</version>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
      <version>${micrometer.version}</version>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>--enable-native-access=ALL-UNNAMED -XX:VMOptionsFile=src/main/sh/recorder.flags</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- For ./verbena: gathers every jar that the command needs in target/lib. -->
    <profile>
      <id>launcher</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-jar-plugin</artifactId>
            <configuration>
              <outputDirectory>${project.build.directory}/lib</outputDirectory>
            </configuration>
          </plugin>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>copy-dependencies</goal>
                </goals>
                <configuration>
                  <includeScope>runtime</includeScope>
                  <outputDirectory>${project.build.directory}/lib</outputDirectory>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
