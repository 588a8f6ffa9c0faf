#!/usr/bin/env bash
# One `cargo xlang tune` as a Slurm job array. Submit it from the workspace, which all nodes must see:
#
#   job=$(sbatch --parsable --array=1-16 tune.sh --budget 10m --strategy exhaustive -- run)
#   sbatch --dependency=afterany:$job --wrap 'cargo xlang merge'
#
# To run a missing shard again: XLANG_SHARDS=16 sbatch --array=7 tune.sh, with the same arguments.
#
#SBATCH --job-name=xlang-tune
#SBATCH --output=xlang-tune-%A-%a.log
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --requeue
set -euo pipefail

shard=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}
exec cargo xlang tune --shard "$shard/${XLANG_SHARDS:-$SLURM_ARRAY_TASK_MAX}" "$@"
