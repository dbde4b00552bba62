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

  <artifactId>fabric</artifactId>
  <description>The soft InfiniBand fabric: cables, switches, adapters and their control.</description>

  <dependencies>
    <dependency>
      <groupId>io.verbena</groupId>
      <artifactId>event-loop</artifactId>
    </dependency>
    <!-- A program that only opens an adapter of a running fabric needs no subnet manager. -->
    <dependency>
      <groupId>io.verbena</groupId>
      <artifactId>subnet-manager</artifactId>
      <optional>true</optional>
    </dependency>
  </dependencies>
</project>
