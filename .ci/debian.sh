# shellcheck shell=bash
# Installs Debian packages for ./check and the benchmark, which source this.

# Installs those of the given packages that are missing, if it may. Leaves the rest in `missing`.
install_packages() {
    local package
    missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    if [[ ${#missing[@]} == 0 || $EUID != 0 ]] || ! type -P apt-get >/dev/null; then return; fi

    echo "${0##*/}: installing ${missing[*]}" >&2
    local log
    # An update can fail over one source and still bring the lists that we need.
    if ! log=$({
        apt-get -q update
        DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=120 \
            --no-install-recommends install "${missing[@]}"
    } </dev/null 2>&1); then
        printf '%s\n%s: could not install %s\n' "$log" "${0##*/}" "${missing[*]}" >&2
        exit 1
    fi
    missing=()
}
