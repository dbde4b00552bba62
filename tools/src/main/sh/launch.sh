# shellcheck shell=bash
# How the verbena command starts, for the checkout's launcher and the release's, which source this.
# Keep to macOS's bash 3.2.

# Whether the arguments name a command that is written in C, so that it starts no JVM.
is_native() {
    [[ ${1:-} == run || ${1:-} == env ]]
}

# exec_native DIRECTORY LAUNCHER ARGUMENTS...: the library will start its daemon by LAUNCHER.
exec_native() {
    exec "$1/verbena-run" "$1/libverbena.so" "${@:2}"
}

# train RUNTIME CLASS_PATH AOT_CACHE MAIN_CLASS ARGUMENTS...: makes the cache from one run. It has classes
# and the JIT compiler's profiles, and no machine code, which would suit this processor alone.
train() {
    local java=("$1/bin/java" --enable-native-access=ALL-UNNAMED -XX:-UsePerfData -XX:+UseSerialGC -cp "$2")
    java+=(-XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching "-XX:AOTConfiguration=$3.run")
    # In two steps, since an emulated JVM cannot start the second itself.
    LD_PRELOAD='' "${java[@]}" -XX:AOTMode=record "${@:4}" &&
        "${java[@]}" -XX:AOTMode=create "-XX:AOTCache=$3.new" && mv -f "$3.new" "$3" && rm "$3.run"
}

# exec_java RUNTIME CLASS_PATH AOT_CACHE ARGUMENTS...: AOT_CACHE may be empty.
exec_java() {
    local runtime=$1 class_path=$2 cache=$3 own
    shift 3
    local options=(--enable-native-access=ALL-UNNAMED -XX:-UsePerfData)
    if [[ ${1:-} != daemon ]]; then
        options+=(-XX:+UseSerialGC)
    else
        # One program's many objects must not make long pauses for the others, and the memory has to
        # go back to the system when they are gone.
        options+=(-XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent -Xms16m -XX:G1HeapRegionSize=1m)
        options+=(-XX:MinHeapFreeRatio=10 -XX:MaxHeapFreeRatio=30 -XX:GCTimeRatio=1)
        options+=(-XX:TrimNativeHeapInterval=10000 -Xlog:trimnative=off)
        # With no bets on untaken branches, the JIT compiler need not start again for each new program.
        options+=(-Xmn8m -XX:PerMethodTrapLimit=0 -XX:PerBytecodeTrapLimit=0)
    fi
    # The optimising compiler works on a core that the traffic needs. It has a fifth of the work if it
    # inlines little, and takes a method only once that has run for a moment.
    if [[ ${1:-} == daemon || ${1:-} == fabric || ${1:-} == perf || ${1:-} == sm ]]; then
        options+=(-XX:InlineSmallCode=300 -XX:FreqInlineSize=35)
        options+=(-XX:Tier2InvokeNotifyFreqLog=14 -XX:Tier2BackedgeNotifyFreqLog=17)
    fi
    # These serve the library, and must not become its clients in a shell of `verbena env`.
    if [[ ${1:-} == daemon || ${1:-} == fabric ]]; then unset LD_PRELOAD; fi
    # Chronicle Queue needs options that slow a JVM's start, so only those who use it get them.
    if [[ ${1:-} == trace || " $*" == *" --record"* || (${1:-} == daemon && ${VERBENA_RECORD:-}) ]]; then
        options+=("@${BASH_SOURCE[0]%/*}/recorder.flags")
        cache=''
    fi
    # A cache that does not match only costs time, but the JVM would say so on standard output.
    if [[ $cache && -r $cache ]]; then options+=("-XX:AOTCache=$cache" '-Xlog:aot*=off,cds*=off'); fi
    # Before bash 5.1, a here-string needs a writable /tmp.
    set -f
    # shellcheck disable=SC2206
    own=(${VERBENA_JAVA_OPTS:-})
    exec "$runtime/bin/java" "${options[@]}" ${own[@]+"${own[@]}"} \
        -cp "$class_path" io.verbena.cli.Verbena "$@"
}
