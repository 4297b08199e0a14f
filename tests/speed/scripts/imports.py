"""Import what the peers import, so that none pays for compiling it or for a cold disk."""

from importlib import import_module

for name in ("gensim.models", "mlflow", "pandas", "sklearn.dummy", "sklearn.svm", "spacy"):
    import_module(name)
