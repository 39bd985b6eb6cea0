// Package schedule decides when each object of a controller runs next. It sends no request, and one lock guards all its state.
//
// Watches call [Scheduler.Observe] and [Scheduler.Trigger]. A worker takes a [Job] from [Scheduler.Next], makes a
// pass, and gives its [Outcome] to [Scheduler.Done].
//
// # When an object runs
//
//	Why                                 When                                        Lane       File
//	It changed, or went                 at once, or after the debounce              own        observe.go
//	Something it depends on changed     likewise                                    triggered  trigger.go
//	A child's status changed            likewise, but after a rest from the last    triggered  trigger.go
//	It was there at the start; resync   at once                                     backlog    scheduler.go
//	A pass asked for it; poll           then; a poll comes somewhat early           backlog    done.go
//	A pass saw an outdated version      when the watch catches up, or in a second   backlog    done.go
//	A pass could not look at all kinds  after the backoff                           backlog    done.go
//	A pass met a conflict               within 80 ms, four times                    own        done.go
//	A pass failed                       after the backoff, which doubles to 5 min   backlog    done.go
//	A failed pass named a time          then, however long that is                  backlog    done.go
//
// Lanes go in that order, but none starves. Second and later retries also share a pace of ten a second, which never
// holds one beyond those 5 minutes (queue.go). An object whose passes keep answering their own writes is slowed
// (loopguard.go).
//
// # Promises
//
//   - A name is never in two jobs at once.
//   - A departure is handed out before the object that reuses its name.
//   - A pass's write to its own object causes no job; anyone else's change does, if it passes the filter.
//   - Versions in between may be skipped, and objects have no mutual order.
package schedule
