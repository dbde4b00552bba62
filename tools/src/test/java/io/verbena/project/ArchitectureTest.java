package io.verbena.project;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.verbena");

  private static final String[] API = packages("verbs", "sim");
  private static final String[] ENGINE =
      packages(
          "packet",
          "engine",
          "qp",
          "rc",
          "uc",
          "ud",
          "cm",
          "mad",
          "memory",
          "queue",
          "link",
          "cable",
          "congestion");

  private static String[] packages(String... names) {
    return Stream.of(names).map(name -> "io.verbena." + name + "..").toArray(String[]::new);
  }

  private static void assertUsesOfOursOnly(String[] users, String... used) {
    noClasses()
        .that()
        .resideInAnyPackage(users)
        .should()
        .dependOnClassesThat(
            resideInAPackage("io.verbena..").and(resideOutsideOfPackages(packages(used))))
        .check(CLASSES);
  }

  @Test
  void wireFormatsUseNothingOfOursAndTheCommandOnlyTheApi() {
    assertUsesOfOursOnly(packages("packet"), "packet");
    assertUsesOfOursOnly(packages("perf"), "perf", "verbs");
    assertUsesOfOursOnly(
        packages("cli"),
        "cli",
        "fabric",
        "record",
        "metrics",
        "perf",
        "verbs",
        "shim",
        "sm",
        "nic",
        "conformance",
        "trace",
        "doctor",
        "packet.capture");
    assertUsesOfOursOnly(packages("doctor"), "doctor", "packet", "verbs");
    assertUsesOfOursOnly(packages("trace"), "trace", "packet", "record", "verbs", "sm");
  }

  @Test
  void theInteropTesterSharesNoEngineAndItsServerUsesOnlyTheApi() {
    assertUsesOfOursOnly(packages("conformance"), "conformance", "packet", "verbs");
    assertUsesOfOursOnly(
        packages("conformance.serve"), "conformance.serve", "conformance.control", "verbs");
  }

  @Test
  void onlyTheCommandUsesTheShimAndOnlyItsTopPackage() {
    noClasses()
        .that()
        .resideOutsideOfPackages(packages("shim", "cli"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages("shim"))
        .check(CLASSES);
    noClasses()
        .that()
        .resideInAnyPackage(packages("cli"))
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.verbena.shim.*..")
        .check(CLASSES);
  }

  @Test
  void theShimsPackagesHaveNoCycles() {
    slices().matching("io.verbena.shim.(*)..").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void theEngineKnowsNoDriverSocketThreadOrClock() {
    noClasses()
        .that()
        .resideInAnyPackage(ENGINE)
        .and()
        .doNotHaveSimpleName("SegmentMemory") // It names Thread only to collect a memory fault.
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages("device", "connection", "wait", "udp", "sim"))
        .orShould()
        .dependOnClassesThat()
        .resideInAnyPackage("io.netty..", "java.nio.channels..", "java.util.concurrent.locks..")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Thread.class)
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .check(CLASSES);
  }

  @Test
  void theSaAndTheElectionKnowNoPortThreadOrClock() {
    noClasses()
        .that()
        .resideInAnyPackage(packages("sm.sa", "sm.election"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.util.concurrent..", "java.time..", "java.nio.channels..")
        .orShould()
        .dependOnClassesThat()
        .haveNameMatching("java.lang.Thread|io.verbena.sm.port.MadPort")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .check(CLASSES);
  }

  @Test
  void theApiShowsNoInternalType() {
    List<String> exported = Stream.of(API).map(name -> name.replace("..", "")).toList();
    List<String> shown =
        CLASSES
            .that(describe("exported", type -> exported.contains(type.getPackageName())))
            .stream()
            .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
            .flatMap(type -> type.getMembers().stream())
            .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
            .flatMap(member -> member.getAllInvolvedRawTypes().stream())
            .map(JavaClass::getPackageName)
            .filter(name -> !name.isEmpty() && !name.startsWith("java."))
            .distinct()
            .toList();
    assertThat(shown).containsExactlyInAnyOrderElementsOf(exported);
  }
}
