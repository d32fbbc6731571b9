#!/bin/bash
# Install what a make target needs and this machine lacks: Debian packages, then a Python environment.
#
#   scripts/setup.sh demo|lint|test|packages|site [VENV]
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

target=${1:-} venv=${2:-.venv}
sandbox=(slurmctld slurmd slurm-client munge openssh-server openssh-client libnss-wrapper git)
rest=(slurmrestd slurm-wlm-jwt-plugin)
accounting=(slurmdbd slurm-wlm-mysql-plugin mariadb-{server,client}-core)
machine=(qemu-system-x86 virtiofsd busybox-static cpio kmod iproute2 e2fsprogs quota nfs-kernel-server)
lua_for_lmod=(lua5.3 lua-{filesystem,json,posix,term} tcl)
case $target in
demo) extras='' packages=(python3-venv "${sandbox[@]}") ;;
lint) extras='[dev]' packages=(python3-venv shellcheck) ;;
test) extras='[dev]' packages=(python3-venv make "${sandbox[@]}" "${accounting[@]}" "${rest[@]}" openssl tcsh fish zsh shellcheck chromium) ;;
packages) extras='[dev]' packages=(python3-venv python3 python3-pip "${sandbox[@]}" "${accounting[@]}" "${rest[@]}" gcc libc6-dev) ;;
site) extras='[dev]' packages=(python3-venv python3 "${sandbox[@]}" "${accounting[@]}" "${machine[@]}" "${lua_for_lmod[@]}" gcc libc6-dev libopenmpi-dev libpam-google-authenticator oathtool) ;;
*) echo "usage: $0 demo|lint|test|packages|site [VENV]" >&2 && exit 1 ;;
esac

say() { echo "setup: $*" >&2; }
fail() { say "$@" && exit 1; }
has() { command -v "$1" >/dev/null; }

find_python() {
    local python
    for python in python3 /usr/bin/python3 python3.{14,13,12,11}; do
        if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python" && return
        fi
    done
    return 1
}

has_slurm_plugin() {
    compgen -G "/usr/lib/*/slurm*/$1" || compgen -G "/usr/lib*/slurm*/$1" || compgen -G "/usr/local/lib*/slurm/$1"
} >/dev/null

# Look for the thing, not the package: a Slurm that came another way will do, and must not be replaced.
is_present() {
    case $1 in
    python3-venv) find_python >/dev/null ;;
    slurm-client) has sbatch ;;
    slurm-wlm-jwt-plugin) has_slurm_plugin auth_jwt.so ;;
    slurm-wlm-mysql-plugin) has_slurm_plugin accounting_storage_mysql.so ;;
    munge) has munged ;;
    mariadb-server-core) has mariadbd && has mariadb-install-db ;;
    mariadb-client-core) has my_print_defaults ;;
    openssh-server) has sshd ;;
    openssh-client) has ssh ;;
    libnss-wrapper) [[ -z $(env LD_PRELOAD=libnss_wrapper.so true 2>&1) ]] ;;
    python3) [[ -x /usr/bin/python3 ]] ;;
    python3-pip) /usr/bin/python3 -m pip --version &>/dev/null ;;
    qemu-system-x86) has qemu-system-x86_64 ;;
    virtiofsd) [[ -x /usr/libexec/virtiofsd ]] || is_debian_12 ;; # There it is part of QEMU.
    busybox-static | kmod | iproute2 | e2fsprogs | nfs-kernel-server | lua-* | tcl | lib*-dev) is_installed "$1" ;;
    *) has "$1" ;;
    esac
}

is_debian() { grep -qsx 'ID=debian' /etc/os-release; }
is_debian_12() { is_debian && grep -qsx 'VERSION_ID="12"' /etc/os-release; }
is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

install_packages() {
    local package missing=()
    for package in "${packages[@]}"; do
        is_present "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    is_debian || fail "this is not Debian. Install its equivalents of these packages, then run again: ${missing[*]}"
    say "installing with apt, without starting or enabling a service: ${missing[*]}"
    if ((EUID == 0)); then
        scripts/apt-install.sh "${missing[@]}"
    elif has sudo; then
        sudo scripts/apt-install.sh "${missing[@]}"
    else
        fail "that needs root, and there is no sudo. As root, run: $PWD/scripts/apt-install.sh ${missing[*]}"
    fi
}

install_project() {
    local stamp=$venv/.installed wanted
    wanted="$PWD $(cksum <pyproject.toml)"
    if [[ -x $venv/bin/python ]] && grep -qsxF -e "$wanted $extras" -e "$wanted [dev]" "$stamp"; then
        return
    fi
    say "installing this project$extras and its Python dependencies in $venv"
    [[ -x $venv/bin/python && -x $venv/bin/pip ]] || "$(find_python)" -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable ".$extras"
    echo "$wanted $extras" >"$stamp"
}

check_site_host() {
    is_debian || fail "the test site boots this machine's own files, and needs them to be Debian's"
    [[ $(uname -m) == x86_64 ]] || fail "the test site needs an x86-64 host"
    ((EUID == 0)) || fail "the test site needs root, to share a folder with its machine"
}

# Installed, the kernel would change how this machine boots, and Lmod every login to it.
unpack_for_site() {
    local cache=/var/cache/reconciler-site kernel draft
    [[ ! -e $cache ]] || return 0
    say "unpacking Debian's kernel and Lmod in $cache"
    draft=$(mktemp -d "$cache.XXXXXX")
    chmod 755 "$draft"
    apt-get -qq update || say "some package lists could not be updated; trying those at hand"
    kernel=$(apt-cache depends linux-image-amd64 | sed -n 's/.*Depends: \(linux-image-.*\)/\1/p')
    (cd "$draft" && apt-get -qq -o APT::Sandbox::User=root download "$kernel" lmod)
    dpkg-deb --extract "$draft"/linux-image-*.deb "$draft/kernel"
    dpkg-deb --extract "$draft"/lmod_*.deb "$draft/lmod"
    rm "$draft"/*.deb
    [[ -e $draft/kernel/lib ]] || ln -s usr/lib "$draft/kernel/lib"
    depmod --basedir "$draft/kernel" "${kernel#linux-image-}"
    mv -T "$draft" "$cache"
}

[[ $target != site ]] || check_site_host
[[ $target != packages ]] || has micromamba || fail "these tests need micromamba on the PATH. conda-forge has it."
install_packages
[[ $target != site ]] || unpack_for_site
install_project
