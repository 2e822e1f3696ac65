"""`toolkit predict`."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from toolkit.cli.options import with_options
from toolkit.settings import AllowWebColours, FaceModel, Shades
from toolkit_export.base.errors import InputError
from toolkit_export.formats import TARGETS


@with_options
def command(
    photos: Annotated[list[str], typer.Argument(metavar="PHOTO...", help="Photo files.")],
    model: Annotated[
        Path | None,
        typer.Option(metavar="MODEL|BUNDLE", help="A checkpoint or bundle; else the starter."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Which of a bundle's models to run.")
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(metavar="|".join(TARGETS), help="Which of a bundle's files to run."),
    ] = None,
    shades: Shades = None,
    allow_web_colours: AllowWebColours = False,
    face_model: FaceModel = None,
    reference: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y,W,H", help="Where each photo shows white paper, in upright pixels."
        ),
    ] = None,
    reference_lab: Annotated[
        str | None,
        typer.Option(metavar="L,a,b", help="That surface's colour, if it is not white paper."),
    ] = None,
    one_person: Annotated[
        bool, typer.Option("--one-person", help="Combine the photos into one answer.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON line a photo.")] = False,
    picture: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the answers.")] = None,
) -> None:
    """Predict the skin colour in photos, or show any other exported model's answers."""
    from toolkit.cli.prediction_text import print_prediction
    from toolkit.photos.errors import PhotoError, RefusedError
    from toolkit.photos.reference import Reference
    from toolkit.predict.loading import load, refuse_skin_options
    from toolkit.predict.model import Model
    from toolkit.predict.picture import check_picture, draw_prediction, save_drawings
    from toolkit.predict.prediction import Prediction
    from toolkit.predict.session import MAX_FRAMES, Session
    from toolkit.predict.tasks.answer import NetworkAnswer
    from toolkit_export.base.console import printable, say

    if one_person and len(photos) > MAX_FRAMES:
        raise InputError(f"--one-person combines up to {MAX_FRAMES} photos, not {len(photos)}.")
    if reference is None and reference_lab is not None:
        raise InputError("--reference-lab is the colour of a surface. Mark it with --reference.")
    surface = None if reference is None else Reference.parse(reference, reference_lab)
    if picture:
        check_picture(picture, len(photos))
    loaded = load(
        model, shades, face_model, allow_web_colours=allow_web_colours, target=target, name=name
    )
    predict: Callable[[str], Prediction | NetworkAnswer] = loaded.predict
    if isinstance(loaded, Model):
        predict, session = partial(loaded.predict, reference=surface), Session(loaded)
        if loaded.is_starter:
            say("Using the starter model, whose accuracy on real photos is unmeasured.")
    else:
        refuse_skin_options(loaded.contract.name, reference=reference, one_person=one_person)
    judged, drawn, combined = [], [], None
    for photo in photos:
        try:
            prediction = predict(photo)
        except PhotoError as error:
            say(f"Error: {printable(photo)}: {error}")
            if as_json:
                reason = {"reason": error.reason} if isinstance(error, RefusedError) else {}
                print(json.dumps({"image": photo, "error": str(error)} | reason), flush=True)
            continue
        judged.append(photo)
        if one_person and isinstance(prediction, Prediction):
            combined = session.add(prediction)
        elif as_json:
            print(json.dumps({"image": photo} | prediction.to_json()), flush=True)
        else:
            print_prediction(photo, prediction)
        if picture:
            drawn.append(draw_prediction(prediction))
    if combined:
        left_out = [judged[number] for number in combined.left_out]
        for photo in left_out:
            say(f"Left out: {printable(photo)} is badly lit, or disagrees with the other photos.")
        if as_json:
            print(json.dumps({"images": judged, "left_out": left_out} | combined.to_json()))
        else:
            print_prediction("One person", combined)
    if picture and drawn:
        save_drawings(drawn, picture)
        say(f"Wrote {picture}")
    if len(judged) < len(photos):
        raise typer.Exit(InputError.exit_code)
