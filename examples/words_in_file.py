"""Print the keywords in a recording: python words_in_file.py FILE"""

import sys

import kws

spotter = kws.Spotter()
for samples in kws.stream_file(sys.argv[1]):
    for detection in spotter.feed(samples):
        print(detection)
for detection in spotter.flush():
    print(detection)
