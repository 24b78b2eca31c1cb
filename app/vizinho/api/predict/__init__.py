"""The ways through `/predict`. All share one `Plan`, so they differ in speed alone.

A request takes the first that fits, and the access log names it as `via`.

| via        | which request                                  | where it runs                    |
|------------|------------------------------------------------|----------------------------------|
| shortcut   | as `event_loop`, with plain headers, on SQLite | inside uvicorn's parser          |
| event_loop | a small, ready one that searches in 0.4 ms     | on the event loop                |
| batch      | a small, ready one that searches in 0.25 s     | in one search with those waiting |
| matrix     | a large body of bare numbers                   | in a thread, parsed as a matrix  |
| thread     | any other                                      | in a thread                      |

Small is a body of up to 32 KiB and 2,048 neighbours in all. Ready is unsharded, with no text to
embed, and with its filter, its neighbours' columns and its calibration left in memory by an earlier
request. Past the shortcut, `DirectRoute` spares them FastAPI's router.
A thread is one of the quick queue's, unless the body's size or `Plan.check_quick` rules that out.
V2 and a plain .npy or Arrow batch take the same ways but for the shortcut and the matrix. Any other
scored file is logged as `file`.
"""
