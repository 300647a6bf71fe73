// C11 threads in terms of POSIX's, for the TSan build. librdkafka uses them, and TSan crashes in a thread whose start
// it has not seen.
#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <memory>

namespace {

int Result(int error) { return error == 0 ? thrd_success : error == ETIMEDOUT ? thrd_timedout : thrd_error; }

// In glibc each is the other under a new name.
pthread_mutex_t* Posix(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* Posix(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

struct Start {
  thrd_start_t run;
  void* argument;
};

// Its result is the thread's status, which thrd_join frees.
void* Run(void* context) {
  const std::unique_ptr<Start> start(static_cast<Start*>(context));
  return new int(start->run(start->argument));
}

}  // namespace

int thrd_create(thrd_t* thread, thrd_start_t run, void* argument) {
  return Result(pthread_create(thread, nullptr, Run, new Start{run, argument}));
}

int thrd_join(thrd_t thread, int* status) {
  void* result = nullptr;
  const int error = pthread_join(thread, &result);
  const std::unique_ptr<int> given(static_cast<int*>(result));
  if (given && status != nullptr) *status = *given;
  return Result(error);
}

int mtx_lock(mtx_t* mutex) { return Result(pthread_mutex_lock(Posix(mutex))); }
int mtx_unlock(mtx_t* mutex) { return Result(pthread_mutex_unlock(Posix(mutex))); }
void mtx_destroy(mtx_t* mutex) { pthread_mutex_destroy(Posix(mutex)); }
int cnd_wait(cnd_t* condition, mtx_t* mutex) { return Result(pthread_cond_wait(Posix(condition), Posix(mutex))); }
int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* until) {
  return Result(pthread_cond_timedwait(Posix(condition), Posix(mutex), until));
}
