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

  <artifactId>interop-tests</artifactId>
  <description>Tests and benchmarks against outside programs.</description>

  <dependencies>
    <dependency>
      <groupId>io.verbena</groupId>
      <artifactId>ib-packet</artifactId>
    </dependency>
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
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>2.23.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
