# shellcheck shell=bash
# Finds a JDK and Maven for the project's scripts, which source this. Keep to macOS's bash 3.2.

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints the path of a file with all symbolic links to it followed.
follow_links() {
    local path=$1 target
    while [[ -L $path ]]; do
        target=$(readlink "$path")
        if [[ $target == /* ]]; then path=$target; else path=$(dirname "$path")/$target; fi
    done
    echo "$path"
}

# Reads the version from the release file, since starting a JVM to ask would double our start-up.
is_jdk_25() {
    local line form='^JAVA_VERSION="([0-9]+)'
    [[ -x $1/bin/java && -x $1/bin/javac && -r $1/release ]] || return 1
    while read -r line || [[ $line ]]; do
        if [[ $line =~ $form ]]; then
            ((BASH_REMATCH[1] >= 25))
            return
        fi
    done <"$1/release"
    return 1
}

take_jdk() {
    is_jdk_25 "$1" && export JAVA_HOME=$1
}

# Exports JAVA_HOME, or ends the script.
need_jdk() {
    local java parents parent home
    if [[ ${JAVA_HOME:-} ]] && take_jdk "$JAVA_HOME"; then return; fi
    while read -r java; do
        java=$(follow_links "$java")
        if take_jdk "${java%/bin/java}"; then return; fi
    done < <(type -ap java)

    local usual=/usr/lib/jvm:/usr/lib64/jvm:/usr/java:/opt/java:/opt
    usual+=:/Library/Java/JavaVirtualMachines:${HOME:-}/Library/Java/JavaVirtualMachines
    usual+=:/opt/homebrew/opt:/usr/local/opt
    usual+=:${SDKMAN_DIR:-${HOME:-}/.sdkman}/candidates/java:${HOME:-}/.jdks
    IFS=: read -ra parents < <(echo "${VERBENA_JDK_DIRS:-$usual}")
    for parent in "${parents[@]}"; do
        for home in "$parent"/*{,/Contents/Home,/libexec/openjdk.jdk/Contents/Home}; do
            if take_jdk "$home"; then return; fi
        done
    done
    die "found no JDK 25. Install one (apt install openjdk-25-jdk-headless, brew install openjdk@25," \
        "or Temurin 25 from https://adoptium.net), or set JAVA_HOME to one that you have."
}

need_maven() {
    type -P mvn >/dev/null ||
        die "building needs Maven 3.8 or later, and mvn is not on PATH. Install it (apt install maven," \
            "brew install maven, or sdk install maven)."
}
