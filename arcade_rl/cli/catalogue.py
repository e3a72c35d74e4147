"""`arcade-rl list`."""

import click

from arcade_rl import registry


@click.command("list")
def catalogue() -> None:
    """List the games, algorithms, features and presets, with their options."""
    from arcade_rl.settings.presets import presets

    _section("Games", registry.GAMES)
    click.echo(f"  {'gym:ID':<19}Any Gymnasium task with discrete actions")
    _section("\nAlgorithms", registry.ALGORITHMS)
    _section("\nFeatures", registry.FEATURES)
    _section("\nProjections", registry.PROJECTIONS)
    _section("\nSchedules, for --alpha and --epsilon", registry.SCHEDULES)
    for game in registry.GAMES:
        click.secho(f"\nPresets for {game}", bold=True)
        for name, preset in presets(game).items():
            click.echo(f"  {name:<19}{preset['summary']}")
    click.echo("\nWrite options as name:key=value,key=value. Tuned defaults may replace the values shown.")


def _section(title: str, entries: registry.Registry) -> None:
    from arcade_rl.options import SHEET, Options, options_of, spell

    click.secho(title, bold=True)
    for name, entry in entries.items():
        click.echo(f"  {name:<19}{entry.summary}")
        if name != SHEET and issubclass(cls := entries.load(name), Options):
            for option in (option for option in options_of(cls).values() if option.name != "signature"):
                click.echo(
                    f"      {f'{option.name}={spell(option.default)}':<24} {option.description} ({option.expected})"
                )
