"""Proposes standard forms for a word, and describes each for the ranker."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from heapq import nlargest
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq, Postfix, Prefix

from ysyry.spelling.beam import UNSEEN_EDIT, search
from ysyry.spelling.edits import Context, contexts, count_outputs, letter_outputs
from ysyry.spelling.rules import RuleSet
from ysyry.spelling.standard import Standard

# Each feature with the weight that it has until there are pairs enough to learn a better one.
PRIOR_WEIGHTS = {
    "edits_log_share": 1.0,
    "letters_log_share": 0.1,
    "letters_log_share_if_unknown": 0.0,
    "kept_log_share": 0.0,
    "usual_edits": 0.0,
    "common_edits": 0.0,
    "rare_edits": 0.0,
    "odd_edits": 0.0,
    "letters_lost": 0.0,
    "ending_lost": 0.0,
    "only_marks": 0.0,
    "same_letters": 0.0,
    "same_letters_if_capital": 0.0,
    "as_typed": 2.0,
    "from_rules": 6.0,
    "from_other_case": 6.0,
    "written_out": -6.0,
    "written_out_ending": 0.0,
    "written_out_start": 0.0,
    "written_out_log_count": 0.0,
    "written_out_typed_zipf": 0.0,
    "written_out_typed_look": 0.0,
    "listed": 1.0,
    "zipf_if_as_typed": 0.0,
    "zipf_over_common": 0.0,
    "look_if_as_typed": 0.0,
    "zipf": 0.5,
    "zipf_by_length": 0.0,
    "behind_twin": -1.0,
    "seen": 2.0,
    "seen_log_count": 0.5,
    "capital_added": -5.0,
    "capital_kept": 0.0,
    "capital_lost": -4.0,
    "capital_seen": 1.0,
    "capital_zipf": 0.0,
    "capital_unlisted": 0.0,
    "capital_abroad": 0.0,
    "capital_as_common_abroad": 0.0,
    "capital_initial": 0.0,
    "capital_ending": 0.0,
    "none_of_them": -5.0,
    "none_of_them_by_length": 0.0,
}
# From the widest context down, the evidence of each is smoothed with that of the next.
_SHAPES = ((0, 0), (0, 1), (1, 0), (1, 1), (2, 1), (2, 2))
_SMOOTHING = 6
_PROPOSALS = 6
_BLANK_ROW: dict[str, float] = dict.fromkeys(PRIOR_WEIGHTS, 0.0)


class Proposer:
    def __init__(
        self, words: Mapping[str, str], rules: RuleSet, counts: Counter[str], standard: Standard
    ) -> None:
        """`words` are the memorised pairs, and `counts` those of standard words, as cased."""
        self._rules, self._standard, self._cased = rules, standard, counts
        self._lowered = {variant.lower(): form.lower() for variant, form in words.items()}
        self._counts: Counter[str] = Counter()
        for form, count in counts.items():
            self._counts[form.lower()] += count
        self._by_start: dict[str, list[str]] = defaultdict(list)
        for form in self._counts:
            self._by_start[form[:2]].append(form)
        # An abbreviation would teach that any letter may become any syllable.
        respelled = [pair for pair in self._lowered.items() if len(pair[1]) - len(pair[0]) < 3]
        self._outputs = count_outputs(respelled, _SHAPES)
        self._shares: dict[tuple[Context, ...], dict[str, float]] = {}
        self._initials = Counter((v[0], form[:1].isupper()) for v, form in words.items())
        self._endings = Counter((form[-n:], form[:1].isupper()) for form in counts for n in (2, 3))

    def propose(self, word: str) -> tuple[list[str], NDArray[np.float64]]:
        """Forms, and a row of features for each. A last row stands for none of them being right."""
        lower, by_rules = word.lower(), self._rules.rewrite(word)
        edits = [self._edit_shares(lower, at) for at in range(len(lower))]
        written_out = self._written_out(lower)
        forms = [lower, by_rules.lower(), self._lowered.get(lower, lower), *written_out]
        proposals, rows = [], []
        for form in filter(None, dict.fromkeys(forms + self._search(edits))):
            if form in written_out and len(form) - len(lower) > 1:
                shared = _BLANK_ROW | self._describe_written_out(lower, form)
            else:
                shared = _BLANK_ROW | self._describe(lower, form, edits)
            shared["from_rules"] = form == by_rules.lower() != lower
            shared["same_letters_if_capital"] = form == lower != word
            casings = [form, form[0].upper() + form[1:]]
            casings += [word] * (form == lower) + [form.upper()] * (
                word.isupper() and len(word) > 1
            )
            for cased in dict.fromkeys(casings):
                proposals.append(cased)
                rows.append(shared | self._describe_case(word, cased))
                rows[-1]["as_typed"] = cased == word
        rows.append(_BLANK_ROW | {"none_of_them": 1, "none_of_them_by_length": len(word) - 6})
        features = np.fromiter(chain.from_iterable(map(dict.values, rows)), np.float64)
        return proposals, features.reshape(len(rows), -1)

    def _edit_shares(self, word: str, at: int) -> dict[str, float]:
        """The log-probability of each thing that this letter may become."""
        seen = tuple(c for c in contexts(word, at, _SHAPES) if c in self._outputs)
        if not seen:
            return {word[at]: 0}
        if seen not in self._shares:
            shares = {word[at]: 1.0}
            for context in seen:
                counts = self._outputs[context]
                total = sum(counts.values()) + _SMOOTHING
                shares = {
                    output: (counts.get(output, 0) + _SMOOTHING * shares.get(output, 0)) / total
                    for output in shares | counts
                }
            self._shares[seen] = {output: math.log(share) for output, share in shares.items()}
        return self._shares[seen]

    def _search(self, edits: list[dict[str, float]]) -> list[str]:
        found = search(edits, self._standard.beginnings, self._standard.letters)
        return nlargest(_PROPOSALS, found, key=lambda form: found[form] + 3 * self._is_known(form))

    def _is_known(self, form: str) -> bool:
        return form in self._standard.listed or form in self._counts

    def _written_out(self, word: str) -> list[str]:
        """The commonest standard words that this one could abbreviate."""
        forms = self._by_start.get(word[:2], ())
        longer = (f for f in forms if len(f) > len(word) == LCSseq.similarity(word, f))
        return nlargest(3, longer, key=self._counts.__getitem__)

    def _describe_written_out(self, word: str, form: str) -> dict[str, float]:
        return {
            "written_out": 1,
            "written_out_ending": min(Postfix.similarity(word, form), 3),
            "written_out_start": min(Prefix.similarity(word, form), 6),
            "written_out_log_count": math.log(self._counts[form]),
            "written_out_typed_zipf": self._standard.listed.get(word, 0),
            "written_out_typed_look": self._standard.look(word) / (len(word) + 1),
            "from_other_case": self._lowered.get(word) == form,
        }

    def _describe(self, word: str, form: str, edits: list[dict[str, float]]) -> dict[str, float]:
        standard = self._standard
        outputs = letter_outputs(word, form)
        shares = [edit.get(out, UNSEEN_EDIT) for edit, out in zip(edits, outputs, strict=True)]
        changes = [share for at, share in enumerate(shares) if outputs[at] != word[at]]
        letters = standard.look(form) - standard.look(word)
        zipf = standard.listed.get(form, 0)
        return {
            "edits_log_share": sum(shares),
            "kept_log_share": sum(shares) - sum(changes),
            "usual_edits": sum(share > -1 for share in changes),
            "common_edits": sum(-1 >= share > -3 for share in changes),
            "rare_edits": sum(-3 >= share > -5.5 for share in changes),
            "odd_edits": sum(share <= -5.5 for share in changes),
            "letters_log_share": letters,
            "letters_log_share_if_unknown": letters * (not self._is_known(form)),
            "letters_lost": sum(not out and shares[at] < -2 for at, out in enumerate(outputs)),
            "ending_lost": not outputs[-1],
            "only_marks": form != word and _bare(form) == _bare(word),
            "zipf_if_as_typed": zipf * (form == word),
            "zipf_over_common": max(zipf - 4, 0),
            "look_if_as_typed": (form == word) * standard.look(word) / (len(word) + 1),
            "same_letters": form == word,
            "from_other_case": self._lowered.get(word) == form,
            "listed": zipf > 0,
            "zipf": zipf,
            "zipf_by_length": zipf * (len(word) - 6) / 4,
            "behind_twin": standard.behind_twin.get(form, 0),
            "seen": form in self._counts,
            "seen_log_count": math.log(self._counts[form] or 1),
        }

    def _describe_case(self, word: str, cased: str) -> dict[str, float]:
        form, had_capital = cased.lower(), word[0].isupper()
        if cased == form:
            return {"capital_lost": word != word.lower()}
        zipf, abroad = self._standard.listed.get(form, 0), self._standard.abroad.get(form, 0)
        is_like_typed = cased.isupper() == word.isupper()
        return {
            "capital_added": not had_capital,
            "capital_kept": had_capital,
            "capital_lost": had_capital and not is_like_typed,
            "capital_seen": _log_odds(self._counts[form] - self._cased[form], self._cased[form]),
            "capital_zipf": zipf,
            "capital_unlisted": bool(self._standard.listed) and not zipf,
            "capital_abroad": abroad > 0,
            "capital_as_common_abroad": max(abroad - zipf + 2, 0) * (abroad > 0),
            "capital_initial": had_capital
            * _log_odds(self._initials[word[0], True], self._initials[word[0], False]),
            "capital_ending": sum(
                _log_odds(self._endings[form[-n:], True] + 0.5, self._endings[form[-n:], False] + 4)
                for n in (2, 3)
            ),
        }


def _bare(word: str) -> list[str]:
    return [c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c)]


def _log_odds(yes: float, no: float) -> float:
    return math.log((yes + 0.3) / (no + 0.3))
