"""What each column of a data set is, and how those of another are matched with them."""

from rbmjax.data.sites.identity import Sites, of_headings, of_variants
from rbmjax.data.sites.matching import Match, match_sites
from rbmjax.data.sites.residues import of_reference

__all__ = ["Match", "Sites", "match_sites", "of_headings", "of_reference", "of_variants"]
