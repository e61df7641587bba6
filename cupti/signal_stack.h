/* An alternate signal stack, on which the trace can be closed after a thread's own has overflowed.
 * The program's sigaltstack neither shows it nor is hindered by it. */
#ifndef GS_CUPTI_SIGNAL_STACK_H
#define GS_CUPTI_SIGNAL_STACK_H

/* For the calling thread, until it ends. It is in use whenever the program has set none. */
void gs_signal_stack_lend(void);

#endif
