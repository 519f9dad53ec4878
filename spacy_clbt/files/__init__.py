"""Reading users' files, and writing results so that none is half-written or put over an input.

A command that writes has this shape:

    with claiming(output, inputs):
        graphs = unless_empty(read(inputs), output, inputs)
        with writing(output) as out:
            out.writelines(map(format_conllu, graphs))
"""

from .claims import check_not_input, claiming, found_no_sentence, unless_empty
from .folders import files_in
from .opening import check_format_name, is_standard_output, is_stream, writing, writing_bytes
from .reading import (
    check_encoding,
    display_name,
    is_standard_stream,
    read_lines,
    sha256,
    uncompressed,
)
from .replacement import check_replaceable, replacing, scratch_for
from .seals import is_intact, sealing
