<?xml version="1.0" encoding="UTF-8"?>
<!--
  Pins Delta Spark for the tests and benchmarks. Nothing is compiled. From the repository root:

    mvn -q -B -f peers/pom.xml dependency:copy-dependencies -DoutputDirectory=$PWD/build/jars

  The artifact's "4.3" must match the pyspark release in requirements-dev.txt.
-->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>laketile</groupId>
  <artifactId>peers</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <delta.version>4.5.0</delta.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.delta</groupId>
      <artifactId>delta-spark_4.3_2.13</artifactId>
      <version>${delta.version}</version>
      <!-- pyspark ships the rest, or only catalog-managed tables need it. -->
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.delta</groupId>
      <artifactId>delta-storage</artifactId>
      <version>${delta.version}</version>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
