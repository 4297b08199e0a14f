"""A program in another language as a system. It needs Java and WEKA (`apt install weka`)."""

from deceptbench import Command, system


@system(files=["weka_bayes.sh"])
def weka_bayes(words=1000, jar="/usr/share/java/weka.jar"):
    """WEKA's multinomial Naive Bayes on word presence"""
    arguments = ["sh", "weka_bayes.sh", jar, words, "{train}", "{test}", "{labels}"]
    return Command(arguments, format="arff", timeout=600)
