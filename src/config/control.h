/* How `gapscope ctl` talks to a recorder.
 *
 * The recorder listens on a SOCK_SEQPACKET Unix socket in the abstract namespace, which needs no
 * file and ends with the process. It exists from the moment the process starts CUDA. Each side
 * checks the other with SO_PEERCRED: the recorder serves only its own user, and the client trusts
 * only the process that it named. The client sends one packet, a command below, and gets one back:
 * GS_CONTROL_DONE or GS_CONTROL_REFUSED, then a sentence for the user. */
#ifndef GS_CONFIG_CONTROL_H
#define GS_CONFIG_CONTROL_H

#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#define GS_CONTROL_START "start"
#define GS_CONTROL_STOP "stop"
#define GS_CONTROL_DUMP "dump"

#define GS_CONTROL_DONE '+'
#define GS_CONTROL_REFUSED '-'

/* No packet is longer, and no answer takes longer. */
#define GS_CONTROL_PACKET_SIZE 8192
#define GS_CONTROL_TIMEOUT_SECONDS 30

/* Fills in the address of process `pid`'s recorder and returns its length. */
static inline socklen_t gs_control_address(struct sockaddr_un *address, long pid)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "gapscope.%ld", pid);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

#endif
