"""A Prefect event for each video, so that other flows can follow this one."""

from prefect.events import emit_event

from vsum_core.engine.job import Job
from vsum_core.engine.outcome import Outcome
from vsum_core.errors import printable, without_secrets
from vsum_core.steps.keys import digest
from vsum_core.storage import layout
from vsum_core.storage.locations import join


def announce(job: Job, outcome: Outcome) -> None:
    source, dest = job.source, without_secrets(printable(job.dest))
    facts: dict[str, object] = {"video": printable(source.name), "source": without_secrets(printable(source.url))}
    if summary := outcome.result.summary:
        facts["summary"] = join(dest, layout.video_file(summary.video, layout.SUMMARY))
        facts |= {"keyframes": len(summary.keyframes), "complete": summary.complete}
    else:
        facts |= {"stage": outcome.stage, "reason": outcome.reason}
    resource = {
        "prefect.resource.id": f"vsum.video.{digest(job.dest, source.name)}",
        "prefect.resource.name": printable(source.name),
        "vsum.dest": dest,
    }
    emit_event(f"vsum.video.{outcome.name}", resource, payload=facts)
