# An sbatch script that was written without reconciler in mind. Its header gives the resources, name and log.
script: jobs/scripts/primes.sbatch
args: [1000]
