"""The query grammar, installed as `laurus_dsl.grammar`."""
