"""A real MPI program, with the site's module, across both nodes."""

import subprocess

import pytest

pytestmark = pytest.mark.site_only

PROGRAM = r"""
    #include <mpi.h>
    #include <stdio.h>

    int main(int argc, char **argv) {
        int rank, size, sum, length;
        char host[MPI_MAX_PROCESSOR_NAME];
        MPI_Init(&argc, &argv);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        MPI_Get_processor_name(host, &length);
        int mine = rank + 1;
        MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        printf("rank %d of %d on %s: sum %d\n", rank, size, host, sum);
        return MPI_Finalize();
    }
"""

SCRIPT = """
    #!/bin/bash
    #SBATCH --nodes=2 --ntasks-per-node=1
    module load openmpi
    srun --export=ALL ./ranks
"""


def test_open_mpi_spans_two_nodes_from_a_manifest_and_from_a_script(project):
    project.write("ranks.c", PROGRAM)
    subprocess.run(["mpicc", "-o", "ranks", "ranks.c"], cwd=project.folder, check=True)
    project.write("ranks.sbatch", SCRIPT)
    project.job("manifest", "./ranks", files=["ranks"], nodes=2, srun=True, modules=["openmpi"])
    project.job("script", None, script="ranks.sbatch", files=["ranks"])
    project.finish()
    for name in ("manifest", "script"):
        lines = sorted(project.run("logs", name).stdout.splitlines())
        assert lines == ["rank 0 of 2 on n1: sum 3", "rank 1 of 2 on n2: sum 3"]
