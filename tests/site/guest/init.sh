#!/bin/busybox sh
# shellcheck shell=dash
# The machine's first process. Its root is the host's, read-only, under Lmod and a layer in memory that takes the writes.
set -e
/bin/busybox --install -s /bin
for module in /modules/*; do insmod "$module"; done

mkdir /host /changes /new
mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose,msize=512000 host /host
mount -t tmpfs changes /changes
mkdir /changes/upper /changes/work
cp -a "/host$UNPACKED/lmod/usr" /guest/etc /changes/upper
mount -t overlay -o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work root /new
cp /guest/boot.sh /new/boot.sh
exec switch_root /new /bin/bash /boot.sh
