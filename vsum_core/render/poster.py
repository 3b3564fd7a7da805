"""poster.jpg: the poster under a name that never changes, for media servers."""

from PIL import Image

from vsum_core.render.board import Board, as_jpeg
from vsum_core.render.summary import decode_picture
from vsum_core.steps.context import Context
from vsum_core.steps.step import Files, output
from vsum_core.storage import layout
from vsum_core.storage.artifact import Unreadable


@output("formats.poster", version=1)
def write(context: Context, board: Board) -> Files:
    assert board.summary.poster
    image = board.summary.poster.image
    if not (content := context.store.read(layout.video_file(context.source.name, image))):
        raise Unreadable("export")
    return {"poster.jpg": content if image.endswith(".jpg") else as_jpeg(Image.fromarray(decode_picture(content)), 90)}
