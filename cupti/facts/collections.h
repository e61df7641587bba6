/* Python's garbage collections. */
#ifndef GS_CUPTI_FACTS_COLLECTIONS_H
#define GS_CUPTI_FACTS_COLLECTIONS_H

/* After gs_python_start has found an interpreter. */
void gs_collections_start(void);

#endif
