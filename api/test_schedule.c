// Runs each file on each target as a job of its own, on several threads. Results wait in their
// job's list until those of all earlier jobs are out, so their order is that of one thread.
#include "api/test_launch.h"

#include "support/bits.h"
#include "support/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

// A file is read by the first of its jobs, and released by the last.
struct shared_file {
  const char *path;
  pthread_mutex_t lock;
  bool was_read;
  struct context context;
  const struct api_test_file *contents; // NULL if it could not be read
  atomic_size_t job_count;
};

struct waiting_result {
  struct api_test_result result;
  struct waiting_result *next;
};

struct job {
  struct schedule *schedule;
  struct arena *arena;
  struct waiting_result *first;
  struct waiting_result *last;
  bool has_ended;
};

struct schedule {
  const struct api_test_session *session;
  struct api_settings settings; // of each job
  struct shared_file *files;
  struct job *jobs;
  uint32_t job_count;
  pthread_mutex_t lock; // over the jobs' lists, the counts below and the session's callbacks
  uint32_t reported_count;
  uint32_t ended_count;
};

static void report_what_is_due(struct schedule *schedule) {
  const struct api_test_session *session = schedule->session;
  for (; schedule->reported_count < schedule->job_count; schedule->reported_count++) {
    struct job *job = &schedule->jobs[schedule->reported_count];
    for (; job->first; job->first = job->first->next) {
      session->report(&job->first->result, session->data);
    }
    if (!job->has_ended) {
      break;
    }
  }
  if (session->show_progress) {
    session->show_progress(schedule->ended_count, schedule->job_count, session->data);
  }
}

static const char *copy_string(struct arena *arena, const char *string) {
  return string ? arena_copy_string(arena, string, strlen(string)) : NULL;
}

static struct text copy_text(struct arena *arena, struct text text) {
  return (struct text){.bytes = arena_copy_string(arena, text_string(&text), text.length),
                       .length = text.length};
}

struct api_test_result api_test_copy_result(struct arena *arena,
                                            const struct api_test_result *result) {
  struct api_test_result copy = *result;
  copy.name = copy_string(arena, result->name);
  copy.skip_reason = copy_string(arena, result->skip_reason);
  copy.messages = copy_string(arena, result->messages);
  copy.kernel = copy_string(arena, result->kernel);
  copy.output = copy_text(arena, result->output);
  copy.values = copy_text(arena, result->values);
  copy.binary = copy_text(arena, result->binary);
  return copy;
}

static void collect(const struct api_test_result *result, void *data) {
  struct job *job = data;
  struct waiting_result *waiting = ARENA_NEW(job->arena, struct waiting_result);
  waiting->result = api_test_copy_result(job->arena, result);
  pthread_mutex_lock(&job->schedule->lock);
  *(job->first ? &job->last->next : &job->first) = waiting;
  job->last = waiting;
  report_what_is_due(job->schedule);
  pthread_mutex_unlock(&job->schedule->lock);
}

static void read_file(struct context *context, void *data) {
  struct shared_file *file = data;
  context->subject = file->path;
  file->contents = api_test_file_read(context, file->path);
}

static void read_once(struct shared_file *file) {
  pthread_mutex_lock(&file->lock);
  if (!file->was_read) {
    file->was_read = true;
    context_initialize(&file->context);
    context_run(&file->context, read_file, file);
  }
  pthread_mutex_unlock(&file->lock);
}

static void run_job(struct context *context, uint32_t index, void *data) {
  struct schedule *schedule = data;
  struct job *job = &schedule->jobs[index];
  job->schedule = schedule;
  job->arena = &context->arena;
  struct api_test_session session = *schedule->session;
  session.settings = schedule->settings;
  session.report = collect;
  session.data = job;
  struct shared_file *file = &schedule->files[index / session.target_count];
  size_t target = index % session.target_count;
  read_once(file);
  if (file->context.status == STATUS_SUCCESS) {
    api_test_run_file(&session, file->contents, session.targets[target]);
  } else if (target == 0) {
    collect(&(struct api_test_result){.path = file->path,
                                      .name = "reading the file",
                                      .verdict = API_FAILED,
                                      .status = file->context.status,
                                      .messages = context_messages(&file->context)},
            job);
  }
  if (--file->job_count == 0) {
    if (session.keeps_files) {
      arena_adopt(&context->arena, &file->context.arena);
    }
    context_release(&file->context);
  }
  pthread_mutex_lock(&schedule->lock);
  job->has_ended = true;
  schedule->ended_count++;
  report_what_is_due(schedule);
  pthread_mutex_unlock(&schedule->lock);
}

void api_test_run(struct context *context, const struct api_test_session *session) {
  struct schedule schedule = {
      .session = session,
      .settings = session->settings,
      .files = ARENA_ARRAY(&context->arena, struct shared_file, session->path_count),
      .jobs = ARENA_ARRAY(&context->arena, struct job, session->path_count * session->target_count),
      .job_count = session->path_count * session->target_count,
      .lock = PTHREAD_MUTEX_INITIALIZER,
  };
  for (size_t index = 0; index < session->path_count; index++) {
    schedule.files[index].path = session->paths[index];
    schedule.files[index].job_count = session->target_count;
    pthread_mutex_init(&schedule.files[index].lock, NULL);
  }
  uint32_t threads = session->settings.thread_count;
  threads = threads ? threads : parallel_processor_count();
  // Threads that get no job help with the builds and the launches of the others.
  schedule.settings.thread_count = MAX(threads / MAX(schedule.job_count, 1), 1);
  parallel_run(context, schedule.job_count, threads, run_job, &schedule);
}
