# The whole corpus, for every target.
toolkit: 13.0
arch: every
