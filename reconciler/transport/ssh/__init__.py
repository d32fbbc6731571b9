"""The link through asyncssh. It is slow to import, so nothing imports this package before it needs to connect.

It must never accept a host key that it was not given, nor ask a question where nobody can answer.
"""

import warnings

# asyncssh names algorithms that `cryptography` has deprecated, which is nothing a user can act on.
warnings.filterwarnings("ignore", module=r"asyncssh\.")
