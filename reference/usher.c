/* The first process of the sandbox. It starts bash for each call, so that one sandbox can serve many.
 *
 * Its stdin is a socket. A request is a call with a NUL after it, and the descriptors for its stdout and stderr.
 * The answer is one byte, the status, and comes once every process of the call has ended. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static char call[128 << 10]; /* The kernel's limit for one argument. */

static int receive(int streams[2]) {
  union { struct cmsghdr header; char room[CMSG_SPACE(2 * sizeof(int))]; } control;
  struct iovec text = {call, sizeof call};
  struct msghdr request = {.msg_iov = &text, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  if (recvmsg(0, &request, MSG_CMSG_CLOEXEC) <= 0 || request.msg_flags & MSG_TRUNC) return 0;
  memcpy(streams, CMSG_DATA(&control.header), 2 * sizeof(int));
  return 1;
}

static pid_t start(const int streams[2]) {
  pid_t bash;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_adddup2(&actions, streams[0], 1);
  posix_spawn_file_actions_adddup2(&actions, streams[1], 2);
  int error = posix_spawn(&bash, "/usr/bin/bash", &actions, NULL, (char *[]){"bash", "-c", call, NULL}, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(streams[0]), close(streams[1]);
  if (error) fprintf(stderr, "cannot start bash: %s\n", strerror(error));
  return error ? -1 : bash;
}

int main(int count, char **words) {
  /* Anywhere but at the root of a process namespace of its own, the kill below would reach other processes. */
  if (getpid() != 1 || count != 2) return fputs("usage: usher DIR, as process 1 of a sandbox\n", stderr), 2;
  for (int streams[2], how; receive(streams);) {
    /* The last call may have removed the directory, which has been made again since. */
    if (chdir(words[1])) return perror(words[1]), 1;
    pid_t bash = start(streams);
    if (bash < 0) return 1;
    while (wait(&how) != bash) {}
    kill(-1, SIGKILL);
    while (wait(NULL) > 0) {}
    unsigned char status = WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);
    if (write(0, &status, 1) != 1) return 1;
  }
  return 0;
}
