package io.verbena.project;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.type;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.verbena.qp.QpContext;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.Device;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.SharedReceiveQueue;
import java.lang.foreign.Linker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.verbena");

  private static final Path ROOT = Path.of(System.getProperty("verbena.root"));
  private static final List<String> MODULES = List.of(requireNonNull(ROOT.toFile().list()));
  private static final String[] API = packages("verbs", "sim");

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
    assertUsesOfOursOnly(packages("netty"), "netty", "verbs");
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
        "connectx",
        "selftest",
        "control",
        "linux",
        "conformance",
        "trace",
        "doctor",
        "packet.capture");
    assertUsesOfOursOnly(packages("doctor"), "doctor", "linux", "packet", "verbs");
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
  void noPackagesFormACycle() {
    slices().matching("io.verbena.(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void theEngineReachesNoSocketThreadOrClock() {
    Set<JavaClass> reached = new HashSet<>();
    for (JavaClass type : CLASSES) {
      if (moduleOf(type).equals("engine")) {
        addReachable(type, reached);
      }
    }
    assertThat(reached.stream().map(ArchitectureTest::moduleOf).distinct())
        .containsExactlyInAnyOrder("engine", "verbs-api", "ib-packet");
    noClasses()
        .that(describe("the engine reaches", reached::contains))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.netty..", "java.nio.channels..", "java.util.concurrent.locks..")
        .orShould()
        .dependOnClassesThat()
        .haveNameMatching(
            "java.net.\\w*Socket|java.net.NetworkInterface|java.lang.foreign.Linker|java.lang.Thread"
                + "|java.util.concurrent.(\\w+Executor|Executor\\w+|\\w*Pool\\w*)|java.util.Timer"
                + "|java.time.(Clock|Instant|InstantSource)")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethodWhere(
            target(owner(type(CompletableFuture.class)))
                .and(target(nameMatching("get|join|.*Async|.*Timeout|delayedExecutor"))))
        .check(CLASSES);
  }

  private static void addReachable(JavaClass type, Set<JavaClass> reached) {
    if (type.getPackageName().startsWith("io.verbena") && reached.add(type)) {
      for (Dependency use : type.getDirectDependenciesFromSelf()) {
        addReachable(use.getTargetClass().getBaseComponentType(), reached);
      }
    }
  }

  private static String moduleOf(JavaClass type) {
    Path sources = Path.of("src/main/java", type.getPackageName().split("\\."));
    String file = type.getSource().orElseThrow().getFileName().orElseThrow();
    return MODULES.stream()
        .filter(module -> Files.exists(ROOT.resolve(module).resolve(sources).resolve(file)))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void onlyTheEngineAndTheHardwareBackEndImplementVerbsObjects() {
    for (Class<?> verb :
        List.of(
            Device.class,
            ProtectionDomain.class,
            MemoryRegion.class,
            MemoryWindow.class,
            AddressHandle.class,
            CompletionQueue.class,
            SharedReceiveQueue.class,
            QueuePair.class)) {
      assertThat(CLASSES.get(verb).getAllSubclasses())
          .as(verb.getName())
          .filteredOn(type -> !moduleOf(type).equals("nic-offload"))
          .extracting(ArchitectureTest::moduleOf)
          .containsExactly("engine");
    }
    // This holds a queue pair's state, so no front can make queue pairs of its own.
    noClasses()
        .that()
        .resideOutsideOfPackages(packages("device"))
        .should()
        .callConstructorWhere(target(owner(type(QpContext.class))))
        .check(CLASSES);
  }

  @Test
  void onlyTheLinuxModuleBindsNativeFunctions() {
    noClasses()
        .that()
        .resideOutsideOfPackages(packages("linux"))
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Linker.class)
        .check(CLASSES);
  }

  @Test
  void noTwoClassesShareAName() {
    assertThat(CLASSES.stream().filter(JavaClass::isTopLevelClass).map(JavaClass::getSimpleName))
        .filteredOn(name -> !name.equals("package-info"))
        .doesNotHaveDuplicates();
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
