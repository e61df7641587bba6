# The tests of try, apply and their library.
