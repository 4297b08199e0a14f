"""The eighteen n-gram systems: three orders by six vocabulary sizes."""

ORDERS = {"unigram": (1, 1), "bigram": (2, 2), "unibigram": (1, 2)}
TOPS = (50, 100, 200, 300, 500, 1000)
