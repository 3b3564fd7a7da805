# Three deployments of vsum's flow; docs/nightly.md says how to use them.
#
#   VSUM_SOURCE=s3://archive/videos VSUM_DEST=s3://archive/storyboards \
#     prefect --no-prompt deploy --prefect-file deployments/prefect.yaml --all
name: vsum
pull: [] # vsum is installed where the worker runs

definitions:
  common: &common
    entrypoint: vsum.flows.archive.summarize_archive
    work_pool:
      name: vsum
    concurrency_limit: # a run that comes due while the last one still works is cancelled
      limit: 1
      collision_strategy: CANCEL_NEW
  places: &places
    sources: ["{{ $VSUM_SOURCE }}"]
    out: "{{ $VSUM_DEST }}"

deployments:
  - <<: *common
    name: nightly
    description: Summarizes what is new or changed, and starts no video after six hours.
    parameters:
      <<: *places
      time_budget_s: 21600
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC

  - <<: *common
    name: batch
    description: Works through a whole archive. Give it a Dask scheduler's address to use a cluster.
    parameters:
      <<: *places

  - <<: *common
    name: rerun
    description: Recomputes from a chosen stage, and saves its settings so that the next night keeps them.
    parameters:
      <<: *places
      from_stage: select
      save: true
