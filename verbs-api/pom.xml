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

  <artifactId>verbs-api</artifactId>
  <description>What a Java program sees, and the services that a device implements.</description>

  <profiles>
    <!-- -Dapi.baseline=JAR fails the build if a program compiled against that jar might not link. -->
    <profile>
      <id>api</id>
      <activation>
        <property>
          <name>api.baseline</name>
        </property>
      </activation>
      <properties>
        <api.packages>io.verbena.verbs</api.packages>
        <api.jar>${api.baseline.verbs}</api.jar>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>com.github.siom79.japicmp</groupId>
            <artifactId>japicmp-maven-plugin</artifactId>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- For packaging/release. Javadoc covers only the public API. -->
    <profile>
      <id>release</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <version>3.12.0</version>
            <configuration>
              <doclint>all,-missing</doclint>
              <sourceFileIncludes>
                <include>module-info.java</include>
                <include>io/verbena/verbs/*.java</include>
              </sourceFileIncludes>
              <quiet>true</quiet>
              <detectOfflineLinks>false</detectOfflineLinks>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>jar</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
