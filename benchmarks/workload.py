"""Made-up cards and lines of a given length. They are seeded, and never share a long prefix."""

import random

NAMES = ("Mara", "Osric", "Wren", "Tam", "Ilse", "Bram")
PLAYER = "Traveller"
PREMISE = "A storm has shut the harbour, and nobody can leave the inn until dawn."
_WHO = (
    "the keeper",
    "my brother",
    "the captain",
    "an old friend",
    "the baker",
    "a stranger",
    "our neighbour",
    "the pilot",
)
_DID = ("found", "sold", "lost", "mended", "carried", "painted", "borrowed", "counted", "buried", "wanted")
_WHAT = (
    "a brass key",
    "the blue boat",
    "six letters",
    "the wet rope",
    "a silver cup",
    "the map",
    "some bread",
    "the lamp",
)
_WHERE = (
    "by the harbour",
    "last winter",
    "in the cellar",
    "before dawn",
    "on the cliff road",
    "after the storm",
)


class Writer:
    def __init__(self, seed):
        self._random = random.Random(seed)

    def text(self, words):
        written = []
        while len(written) < words:
            written += (
                f"{' '.join(map(self._random.choice, (_WHO, _DID, _WHAT, _WHERE))).capitalize()}.".split()
            )
        return " ".join(written[:words]).rstrip(".") + "."

    def question(self):
        return f"Who {' '.join(map(self._random.choice, (_DID, _WHAT, _WHERE)))}?"

    def cast(self, size):
        return [{"name": name, "background": self.text(350)} for name in NAMES[:size]]

    def history(self, lines, size):
        """The player says 15 words, and each character in turn 36."""
        speakers = (PLAYER, *NAMES[:size])
        chosen = [speakers[n % len(speakers)] for n in range(lines)]
        return [(speaker, self.text(15 if speaker == PLAYER else 36)) for speaker in chosen]
