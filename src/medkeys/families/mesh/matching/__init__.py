"""The thesaurus that every MeSH family shares: the ways in which a text can name a descriptor."""
