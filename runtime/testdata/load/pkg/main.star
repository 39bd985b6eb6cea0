def times(a, b):
    return a * b

def main():
    fail("the main of a loaded file ran")
