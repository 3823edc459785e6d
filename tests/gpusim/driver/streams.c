/* Streams and events. Work runs as late as it may: only when the host waits for it or for something ordered
 * after it. A missing wait therefore shows as stale or unwritten data on every run. */
#include "driver/driver.h"
#include "driver/memory.h"

#include <fenv.h>

/* A real queue is finite too, and makes the host wait when it is full. */
enum { QUEUE_LIMIT = 1024 };

struct CUevent_st {
    Tag tag;
    int device;
    Position position;
    bool polled;
};

typedef struct {
    Work work;
    Position awaited;
} Wait;

Position running;

static CUstream streams; /* those that are live or still have work */
static CUstream legacy_streams[MAX_DEVICES], context_streams[MAX_DEVICES];
static _Thread_local CUstream thread_streams[MAX_DEVICES];
static uint64_t last_ticket;

static CUstream create_stream(bool blocking) {
    CUstream stream = zeroed(sizeof *stream);
    *stream = (struct CUstream_st){TAG_STREAM, current_device(), blocking, .next = streams};
    return streams = stream;
}

bool resolve_stream(CUstream *handle) {
    const int device = current_device();
    if (!*handle || *handle == CU_STREAM_LEGACY || *handle == CU_STREAM_PER_THREAD) {
        CUstream *own = *handle == CU_STREAM_PER_THREAD ? &thread_streams[device] : &legacy_streams[device];
        if (!*own) *own = create_stream(true);
        *handle = *own;
    }
    if ((*handle)->tag != TAG_STREAM) return violation(false, "not a live stream");
    if ((*handle)->device != device) return violation(false, "the stream belongs to another context");
    return true;
}

bool is_reached(Position position) {
    return !position.stream || !position.stream->first || position.stream->first->ticket > position.ticket;
}

static Position end_of(CUstream stream) {
    return (Position){stream, stream->first ? stream->last->ticket : 0};
}

void run_until(Position position) {
    if (is_reached(position)) return;
    fenv_t callers_mode;
    fegetenv(&callers_mode);
    fesetenv(FE_DFL_ENV);
    for (CUstream stream = position.stream; !is_reached(position);) {
        Work *work = stream->first;
        running = (Position){stream, work->ticket};
        work->run(work); /* it stays queued meanwhile, so that stream_follows sees a wait in progress */
        stream->first = work->next;
        stream->queued--;
        free(work);
    }
    fesetenv(&callers_mode);
}

void run_device(int device) {
    for (CUstream *link = &streams; *link;) {
        CUstream stream = *link;
        if (device == HOST || stream->device == device) run_until(end_of(stream));
        if (stream->tag == TAG_DEAD && !stream->first)
            *link = stream->next;
        else
            link = &stream->next;
    }
}

static void append(CUstream stream, Work *work, void (*run)(Work *)) {
    *work = (Work){run, ++last_ticket, NULL};
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->queued++;
}

static void run_wait(Work *work) { run_until(((Wait *)work)->awaited); }

static Work *new_wait(Position awaited) {
    Wait *wait = zeroed(sizeof *wait);
    wait->awaited = awaited;
    return &wait->work;
}

/* The legacy stream and the blocking streams of its context wait for each other. */
static void order_with_legacy(CUstream stream) {
    CUstream legacy = legacy_streams[stream->device];
    for (CUstream other = streams; stream->blocking && other; other = other->next) {
        const bool paired = other != stream && (other == legacy || stream == legacy);
        if (paired && other->blocking && other->device == stream->device && other->first)
            append(stream, new_wait(end_of(other)), run_wait);
    }
}

Position enqueue(CUstream stream, Work *work, void (*run)(Work *)) {
    while (stream->queued >= QUEUE_LIMIT) run_until((Position){stream, stream->first->ticket});
    order_with_legacy(stream);
    append(stream, work, run);
    return end_of(stream);
}

bool stream_follows(CUstream stream, uint64_t ticket, Position earlier) {
    if (ticket < earlier.ticket) return false;
    if (stream == earlier.stream) return true;
    for (const Work *work = stream->first; work && work->ticket <= ticket; work = work->next) {
        if (work->run != run_wait) continue;
        const Position awaited = ((const Wait *)work)->awaited;
        if (awaited.stream && stream_follows(awaited.stream, awaited.ticket, earlier)) return true;
    }
    return false;
}

CUresult finish_wait(void) {
    counters.host_waits++;
    trim_pools();
    return sticky_error;
}

CUresult cuCtxSynchronize(void) {
    ENTER(NEEDS_CONTEXT);
    counters.context_waits++;
    run_device(current_device());
    return finish_wait();
}

CUresult cuStreamCreate(CUstream *stream, unsigned int flags) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE(flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE, "unknown flags %#x", flags);
    *stream = create_stream(flags == CU_STREAM_DEFAULT);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    CUstream given = stream;
    if (!resolve_stream(&stream)) return CUDA_ERROR_INVALID_HANDLE;
    REQUIRE(stream == given, CUDA_ERROR_INVALID_HANDLE, "a default stream cannot be destroyed");
    stream->tag = TAG_DEAD; /* its queued work still runs */
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    if (!resolve_stream(&stream)) return CUDA_ERROR_INVALID_HANDLE;
    if (stream == legacy_streams[stream->device]) order_with_legacy(stream);
    run_until(end_of(stream));
    return finish_wait();
}

#define REQUIRE_EVENT(event)                                                                                 \
    REQUIRE((event) && (event)->tag == TAG_EVENT, CUDA_ERROR_INVALID_HANDLE, "not a live event")

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned int flags) {
    ENTER(NEEDS_CONTEXT);
    if (!resolve_stream(&stream)) return CUDA_ERROR_INVALID_HANDLE;
    REQUIRE_EVENT(event);
    REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE, "unknown flags %#x", flags);
    if (!is_reached(event->position)) enqueue(stream, new_wait(event->position), run_wait);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned int flags) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE(flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING), CUDA_ERROR_INVALID_VALUE,
            "unknown flags %#x", flags);
    *event = zeroed(sizeof **event);
    **event = (struct CUevent_st){.tag = TAG_EVENT, .device = current_device()};
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE_EVENT(event);
    event->tag = TAG_DEAD;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    if (!resolve_stream(&stream)) return CUDA_ERROR_INVALID_HANDLE;
    REQUIRE_EVENT(event);
    REQUIRE(event->device == stream->device, CUDA_ERROR_INVALID_HANDLE,
            "the event belongs to another context");
    order_with_legacy(stream);
    event->position = end_of(stream);
    event->polled = false;
    return CUDA_SUCCESS;
}

/* The event is on a stream of the driver's own, which waits for all the others, even destroyed ones. */
CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
    ENTER(NEEDS_CONTEXT);
    if (settings.driver_version < 12050)
        return CUDA_ERROR_NOT_SUPPORTED; /* an older real driver lacks the symbol */
    REQUIRE_EVENT(event);
    const int device = device_of(context);
    REQUIRE(device == current_device(), CUDA_ERROR_INVALID_CONTEXT, "only the current context is simulated");
    REQUIRE(event->device == device, CUDA_ERROR_INVALID_HANDLE, "the event belongs to another context");
    if (!context_streams[device]) context_streams[device] = create_stream(false);
    CUstream all = context_streams[device];
    for (CUstream other = streams; other; other = other->next)
        if (other != all && other->device == device && other->first)
            append(all, new_wait(end_of(other)), run_wait);
    event->position = end_of(all);
    event->polled = false;
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE_EVENT(event);
    run_until(event->position);
    return finish_wait();
}

static void pass_finished_waits(CUstream stream) {
    while (stream && stream->first && stream->first->run == run_wait &&
           is_reached(((Wait *)stream->first)->awaited))
        run_until((Position){stream, stream->first->ticket});
}

/* The first query finds queued work unfinished, and the second finishes it, so that polling ends. */
CUresult cuEventQuery(CUevent event) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE_EVENT(event);
    pass_finished_waits(event->position.stream);
    if (event->polled) run_until(event->position);
    event->polled = true;
    return is_reached(event->position) ? sticky_error : CUDA_ERROR_NOT_READY;
}
