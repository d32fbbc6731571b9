#!/bin/bash
#SBATCH --job-name=count-primes
#SBATCH --output=primes-%j.out
#SBATCH --time=5:00
#SBATCH --mem=100M

cd "$SLURM_SUBMIT_DIR" || exit
count=0
while read -r _ _ second _; do
    [[ $second ]] || ((++count))
done < <(seq 2 "$1" | factor)
echo "$count primes up to $1"
