#!/bin/bash
# Makes four hosts of one kernel: `login`, which also holds the servers, `login2`, and the nodes `n1` and `n2`. Each has
# its own name, address, /tmp and NFS client. The kernel's command line sets FOLDER, UNPACKED, ACCOUNT and ACCOUNT_ID.
set -euo pipefail
export PATH=/usr/sbin:/usr/bin LANG=C.UTF-8
trap 'echo "boot.sh failed at: $BASH_COMMAND"' ERR

shared=/run/shared logs=/run/shared/logs

step() {
    echo "[$SECONDS s] $*"
    "$@"
}

await_port() {
    until (: <"/dev/tcp/login/$1") 2>/dev/null; do sleep 0.2; done
}

mount_kernel() {
    local controller
    mount -t proc proc /proc
    mount -t sysfs sys /sys
    mount -t devtmpfs dev /dev
    mount -t tmpfs -o mode=755 run /run
    ln -s /proc/self/fd /dev/fd
    ln -s fd/0 /dev/stdin
    ln -s fd/1 /dev/stdout
    ln -s fd/2 /dev/stderr
    mount --mkdir -t devpts pts /dev/pts
    mount -t tmpfs cgroup /sys/fs/cgroup
    for controller in cpuacct cpuset devices freezer memory; do
        mount --mkdir -t cgroup -o "$controller" cgroup "/sys/fs/cgroup/$controller"
    done
    modprobe --dirname "$UNPACKED/kernel" --all \
        virtio_net virtio_blk virtiofs crc32c_generic ext4 quota_v2 bridge veth nfsd nfsv4
    mount --mkdir -t virtiofs shared "$shared"
}

make_network() {
    local host number=0
    hostname login
    ip -batch - <<-END
		link set lo up
		link set eth0 up
		address add 10.0.2.15/24 dev eth0
		link add fabric up type bridge
		address add 10.1.0.100/24 dev fabric
	END
    for host in n1 n2 login2; do
        number=$((number + 1))
        ip -batch - <<-END
			netns add $host
			link add to-$host up master fabric type veth peer name eth0 netns $host
		END
        ip -netns "$host" -batch - <<-END
			link set lo up
			link set eth0 up
			address add 10.1.0.$number/24 dev eth0
		END
    done
}

make_account() {
    echo "$ACCOUNT:*:$ACCOUNT_ID:$ACCOUNT_ID::/home/$ACCOUNT:/bin/bash" >>/etc/passwd
    echo "$ACCOUNT:x:$ACCOUNT_ID:" >>/etc/group
    # The host's own start-up files are no part of the site.
    find /etc/profile.d -type f ! -name site.sh -delete
    : >/root/.bashrc
}

serve_nfs() {
    mount --mkdir -t ext4 -o usrquota /dev/vda /run/disk
    install -d -o "$ACCOUNT" -g "$ACCOUNT" "/run/disk/home/$ACCOUNT" /run/disk/scratch
    setquota --user "$ACCOUNT" 0 0 0 100000 /run/disk
    echo 0 >/proc/sys/fs/leases-enable # A delegation would keep a client's cache fresh.
    mount -t nfsd nfsd /proc/fs/nfsd
    exportfs -o rw,no_subtree_check,fsid=0 '*:/run/disk'
    rpc.mountd --no-nfs-version 3
    rpc.nfsd --no-nfs-version 3 --grace-time 10 8
}

# mount_files rw|ro: what one host sees, with its home as given.
mount_files() {
    mount -t tmpfs tmp /tmp
    mount --mkdir -t tmpfs shm /dev/shm
    install -d -m 755 "$FOLDER"
    mount --mkdir --bind "$shared/common" "$FOLDER/shared/common"
    mount --mkdir -t nfs4 login:/scratch "$FOLDER/scratch"
    mount -t nfs4 -o "$1,nosharecache" login:/home /home
}

# on_host NAME rw|ro COMMAND...
on_host() { nsenter --net="/run/netns/$1" unshare --mount --uts bash "$0" become "$@"; }

become() {
    hostname "$1"
    umount "$FOLDER"/{shared/common,scratch} /home
    mount_files "$2"
    exec "${@:3}"
}

start_munge() {
    install -d -o munge -g munge /run/munge
    setpriv --reuid=munge --regid=munge --clear-groups munged --force --key-file=/etc/slurm/munge.key
}

start_accounting() {
    cp -r "$shared/database" /run/database
    mariadbd --defaults-file=/etc/slurm/mariadb.cnf &>"$logs/mariadb.log" &
    await_port 3306
    slurmdbd -D &>"$logs/slurmdbd.log" &
    await_port 6819
    sacctmgr --immediate <<-END
		add cluster site
		add account science
		add user $ACCOUNT account=science
		quit
	END
}

start_slurm() {
    local node
    install -d -o slurm /run/slurmctld
    slurmctld -D &>"$logs/slurmctld.log" &
    await_port 6817
    for node in n1 n2; do
        mkdir -p "/run/slurmd/$node"
        on_host "$node" ro slurmd -D -N "$node" &>"$logs/$node.log" &
    done
    until [[ $(sinfo --noheader --partition=batch --format='%D %T') == '2 idle' ]]; do sleep 0.2; done
}

start_sshd() {
    mkdir /run/sshd
    /usr/sbin/sshd -E "$logs/sshd.log"
    on_host login2 rw /usr/sbin/sshd -E "$logs/login2.log"
}

boot() {
    step mount_kernel
    step make_network
    step make_account
    step serve_nfs
    step mount_files rw
    chown munge /etc/slurm/munge.key
    chown slurm /etc/slurm/slurmdbd.conf
    chmod 600 /etc/slurm/{munge.key,slurmdbd.conf}
    step start_munge
    step start_accounting
    step start_slurm
    step start_sshd
    step touch "$shared/ready"
    while true; do sleep infinity; done # As the first process, the shell collects every orphan meanwhile.
}

if [[ ${1:-} == become ]]; then "$@"; else boot; fi
