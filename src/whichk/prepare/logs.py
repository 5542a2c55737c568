def summarise_log(*a):
    raise NotImplementedError
