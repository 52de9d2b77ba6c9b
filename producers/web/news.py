"""One turn of a news site: poll its lists, feeds and sitemaps, and fetch what has changed."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

from ysyry.core.dates import in_zone, parse_time
from ysyry.core.urls import page_key
from ysyry.producers.articles import page_id
from ysyry.producers.web.addresses import is_plainly_private
from ysyry.producers.web.crawl import Crawl, Report, fingerprint
from ysyry.producers.web.fetcher import Download, Fetcher, PageError
from ysyry.producers.web.listings import Entry
from ysyry.producers.web.markup import Anchor
from ysyry.producers.web.pages import Page, article_record
from ysyry.producers.web.sites import Site
from ysyry.producers.web.state import State, Visit

_DAY = 86_400
# An article is looked at again each time that its age has doubled, until it is this old.
_EDITABLE_SECONDS = 30 * _DAY
_LEAST_RECHECK_SECONDS = 3600
_PAGED = re.compile(r"[?&][\w-]*pag[\w-]*=\d|/(page|pagina)/\d", re.IGNORECASE)
_NEXT_TEXT = re.compile(
    r"\d{1,5}|[>»›→]+|\W*(siguiente|next|upei|m[aá]s antigu)\w*\W*", re.IGNORECASE
)
_INDEX = re.compile(r"/(category|categoria|tags?|etiqueta|author|autor)/", re.IGNORECASE)
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
# Links in an article's body that are tried, when nothing on the page says which is the original.
_GUESSES = 3
_KNOWN_PARAGRAPHS = 8
_OTHER_LANGUAGE = {"gn": "es", "es": "gn"}
_TRANSLATION, _POLLED, _ARTICLE, _LISTING = -2, -1, 0, 1


class NewsCrawl(Crawl):
    def __init__(self, site: Site, state: State, download: Download, refresh: bool = False) -> None:
        hosts = (urlsplit(url).hostname or "" for url in site.start)
        is_private = site.private or all(map(is_plainly_private, hosts))
        super().__init__(site.name, state, Fetcher(download, site.hosts, site.delay, is_private))
        self.site = self.layout = site
        self._refresh = refresh
        self._newly_empty = 0
        self._has_barren_start = False
        self._listed: set[str] = set()
        self._new_at_last_list = 0

    async def begin(self) -> None:
        sitemaps = [link for url in self.site.start for link in await self.fetcher.sitemaps(url)]
        declaration = fingerprint(self.site.model_dump_json(exclude={"delay", "quiet_days"}))
        with self.state.transaction():
            is_redeclared = self.state.note(self.name, "declaration") != declaration
            if is_redeclared or self._refresh:
                self.state.make_all_due(self.name, forget_versions=is_redeclared)
                self.state.set_note(self.name, "declaration", declaration)
            for url in (*self.site.start, *sitemaps):
                self._poll(url)

    def take(self, visit: Visit, content: Page | list[Entry]) -> None:
        if not isinstance(content, Page):
            self._take_entries(visit, content)
        elif self._is_article(visit, content):
            self._take_article(visit, content)
        else:
            self._take_listing(visit, content)

    def schedule(self, visit: Visit) -> None:
        # A sitemap dated to the day may change again on that day.
        is_recent_sitemap = visit.role == "listing" and self._age(visit.version) < 2 * _DAY
        if visit.role == "polled" or is_recent_sitemap:
            visit.due = visit.fetched
        elif visit.article and (age := self._age(visit.published)) < _EDITABLE_SECONDS:
            visit.due = visit.fetched + max(age, _LEAST_RECHECK_SECONDS)

    def finish(self) -> None:
        report, name, now = self.report, self.name, time.time()
        if report.counts["new"]:
            self.state.set_note(name, "yielded_at", now)
        quiet_days = (now - (self.state.note(name, "yielded_at") or now)) / _DAY
        read = report.counts["new"] + report.counts["changed"]
        # Every site has a few pages with no text. It is broken from when those outnumber the rest.
        if read or self._newly_empty:
            self.state.set_note(name, "is_broken", self._newly_empty > read)
        if not self.state.count(name, "AND role = 'polled' AND failures = 0"):
            report.problems.append("none of its start pages could be read")
        elif self.state.note(name, "is_broken"):
            report.problems.append("its latest articles have no body; it may have been redesigned")
        elif self._has_barren_start and not read:
            report.problems.append("a start page no longer links to any article")
        elif not (report.is_cut_short or self.state.count(name, "AND article IS NOT NULL")):
            report.problems.append("no article was found")
        elif quiet_days > self.site.quiet_days:
            report.problems.append(f"no new article for {quiet_days:.0f} days")

    def _poll(self, url: str) -> None:
        if (visit := self.add(url, "polled", priority=_POLLED)) and visit.role != "polled":
            visit.role, visit.priority, visit.due = "polled", _POLLED, 0
            self.state.save(visit)

    def _take_entries(self, listing: Visit, entries: list[Entry]) -> None:
        for entry in entries:
            if entry.is_sitemap and entry.version is None:
                self._poll(entry.url)
                continue
            if not (entry.is_sitemap or self.site.may_hold_article(entry.url)):
                continue
            visit = self.add(
                entry.url, "listing" if entry.is_sitemap else "page", listing.depth + 1
            )
            if visit and visit.key != listing.key:
                before = vars(visit).copy()
                # Two listings may write one moment differently, so only a later one counts.
                if self._age(entry.version) < self._age(visit.version) - 1:
                    # The first word of a version says nothing new about a page fetched since then.
                    if visit.version or self._age(entry.version) < time.time() - visit.fetched:
                        visit.due = 0
                    visit.version = entry.version
                visit.published = visit.published or entry.published
                visit.translations = _joined(visit.translations, *entry.translations)
                if vars(visit) != before:
                    self.state.save(visit)

    def _take_listing(self, listing: Visit, page: Page) -> None:
        is_start = listing.key in map(page_key, self.site.start)
        if listing.role == "page":
            # A section's front, to which the home page links, shows new articles first.
            is_front = listing.depth == 1 and listing.priority == _POLLED
            listing.role = "polled" if is_front else "listing"
        further, found = [], []
        for anchor in page.anchors:
            if anchor.type in _FEED_TYPES and is_start and "comment" not in anchor.url:
                self._poll(anchor.url)
            elif _leads_on(anchor) and anchor.url != page.url:
                further.append(anchor.url)
            elif self._is_followed(anchor):
                priority = _POLLED if is_start and _is_front(anchor) else _ARTICLE
                found.append(self.add(anchor.url, "page", listing.depth + 1, priority))
        pages = [visit for visit in found if visit and visit.key != listing.key]
        articles = [visit for visit in pages if visit.role == "page"]
        if is_start and listing.size and not articles:
            self._has_barren_start = True
        listing.size = max(listing.size, len(articles))
        # A feed may have named an article first; the list must still be read past it.
        has_news = any(
            v.first_seen >= self.started or not (v.fetched or v.failures) for v in articles
        )
        depth = 1 if self._is_fruitful(articles) else listing.depth + 1
        for url in further:
            is_new = self.state.find(self.name, page_key(url)) is None
            if has_news or (is_new and listing.first_seen >= self.started and articles):
                following = self.add(url, "next", depth, _LISTING)
                if following and 0 < following.fetched < self.started:
                    following.due = 0
                    self.state.save(following)

    def _is_fruitful(self, listed: list[Visit]) -> bool:
        """Whether paging still brings articles. A calendar's new links never turn out to be any."""
        known = {visit.article for visit in listed if visit.article}
        is_fruitful = self.report.counts["new"] > self._new_at_last_list or known - self._listed
        self._new_at_last_list = self.report.counts["new"]
        self._listed |= known
        return bool(is_fruitful)

    def _take_article(self, visit: Visit, page: Page) -> None:
        published = page.time.value or self._time(visit.published)
        heading, body = fingerprint(page.title.value, published), fingerprint(page.text)
        twins = list(
            self.state.visits(self.name, "AND body = ? AND key != ? LIMIT 9", body, visit.key)
        )
        # What a redesign leaves is nothing, a scrap, or one notice on every page.
        is_notice = len({twin.heading for twin in twins} - {heading}) >= (1 if visit.article else 2)
        paragraphs = [fingerprint(line)[:8] for line in page.text.split("\n")[:_KNOWN_PARAGRAPHS]]
        is_rewritten = set(paragraphs).isdisjoint(visit.paragraphs.split())
        is_scrap = len(page.text) <= visit.size / (2 if is_rewritten else 5)
        if is_scrap or (is_notice and body != visit.body):
            self._newly_empty += not visit.failures
            problem = "the text of other articles" if is_notice else f"{len(page.text)} characters"
            raise PageError("empty_body", f"it has only {problem}")
        moved = self.state.find(self.name, page_key(page.url))
        canonical = self.state.find(self.name, page_key(page.canonical or page.url))
        for other in (*twins, canonical, moved):
            if other and (other.heading == heading or other is moved):
                visit.article = visit.article or other.article
                visit.digest = visit.digest or other.digest
        visit.article = visit.article or page_id(page.url)
        language = self.site.language_of(page.url) or visit.language
        record = article_record(page, published, datetime.now(UTC))
        record["translations"] = self._follow_translations(visit, page, language)
        digest = fingerprint(heading, body, sorted(page.translations.value), language)
        if digest == visit.digest:
            self.report.counts["unchanged"] += 1
        else:
            self.report.counts["changed" if visit.digest else "new"] += 1
            self.report.counts["undated"] += published is None
            record |= {"id": visit.article, "language": language, "source": "news"}
            self.state.post(self.name, self.site.timezone, record)
        visit.heading, visit.body, visit.digest, visit.size = heading, body, digest, len(page.text)
        visit.published, visit.paragraphs = record["created_at"], " ".join(paragraphs)
        for anchor in page.anchors:
            if self._is_followed(anchor) and not _leads_on(anchor):
                self.add(anchor.url, depth=2)

    def _follow_translations(self, visit: Visit, page: Page, language: str | None) -> list[str]:
        """Returns the ids of the translations that are known, and the addresses of the others."""
        links = []
        for url in _joined(visit.translations, *page.translations.value).split():
            other = self.add(url, depth=2, priority=_TRANSLATION)
            links.append(other.article if other and other.article else url)
            if other and not other.fetched and other.key != visit.key:
                # It may turn out to have moved, and then only it can name the pair.
                other.translations = _joined(other.translations, visit.url)
                other.language = _OTHER_LANGUAGE.get(language or "")
                self.state.save(other)
        if not links and language == "gn" and not self.site.spanish:
            guesses = (a.url for a in page.content_anchors if _may_be_original(a, self.site))
            for url in list(dict.fromkeys(guesses))[:_GUESSES]:
                self.add(url, depth=2, priority=_TRANSLATION)
        return links

    def _is_article(self, visit: Visit, page: Page) -> bool:
        if visit.article:
            return True
        is_start = page_key(page.url) in map(page_key, self.site.start)
        if is_start or visit.role != "page" or _INDEX.search(page.url) or page.lists_articles:
            return False
        is_expected = self.site.language_of(page.url) or visit.translations or visit.published
        return bool(is_expected or page.is_marked_article or page.time.value or page.text)

    def _is_followed(self, anchor: Anchor) -> bool:
        is_page = anchor.type in ("", "text/html") and not re.search("style|icon|pre", anchor.rel)
        return is_page and self.site.may_hold_article(anchor.url)

    def _time(self, written: str | None) -> datetime | None:
        with suppress(ValueError):
            return in_zone(parse_time((written or "").strip()), self.site.timezone)
        return None

    def _age(self, written: str | None) -> float:
        moment = self._time(written)
        return time.time() - moment.timestamp() if moment else float("inf")


def _leads_on(anchor: Anchor) -> bool:
    """To another page of the same list."""
    return bool(
        anchor.rel == "next" or _PAGED.search(anchor.url) or _NEXT_TEXT.fullmatch(anchor.text)
    )


def _is_front(anchor: Anchor) -> bool:
    return len(urlsplit(anchor.url).path.strip("/").split("/")) <= 3 and len(anchor.text) < 30


def _may_be_original(anchor: Anchor, site: Site) -> bool:
    is_story = urlsplit(anchor.url).path.count("-") >= 2 or len(anchor.text) > 20
    return is_story and site.language_of(anchor.url) is None and not _INDEX.search(anchor.url)


def _joined(lines: str, *urls: str) -> str:
    return " ".join(
        list(dict.fromkeys([*lines.split(), *(u.replace(" ", "%20") for u in urls)]))[:8]
    )


async def crawl_site(
    site: Site, refresh: bool, deadline: float, state: State, download: Download
) -> Report:
    return await NewsCrawl(site, state, download, refresh).run(deadline)
