"""`controlroom run`."""

import click

from controlroom.api.tasks import RunPipeline
from controlroom.cli.calls import call
from controlroom.cli.options import json_option
from controlroom.cli.show import show_json, show_tasks


@click.command()
@click.argument("pipeline")
@click.argument("topic", nargs=-1, required=True)
@json_option
def run(pipeline: str, topic: tuple[str, ...], as_json: bool) -> None:
    """Turn a pipeline of controlroom.toml into linked tasks."""
    tasks = call(RunPipeline(name=pipeline, topic=" ".join(topic)))
    if as_json:
        show_json(tasks)
    else:
        show_tasks(tasks)
