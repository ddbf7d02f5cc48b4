"""Build a Lindera dictionary from the sources in Debian's package mecab-ipadic.

Usage: python japanese_dictionary.py FOLDER. It needs lindera-python 5.3, as the engine links that.
"""

import sys

import lindera

SOURCES = "/usr/share/mecab/dic/ipadic"

lindera.build_dictionary(SOURCES, sys.argv[1], lindera.Metadata(name="ipadic", encoding="EUC-JP"))
