/* An ALSA capture plug-in that behaves as a cheap USB microphone: 48 kHz, stereo and 16-bit only,
 * paced by the clock, and open to one program at a time.
 *
 * It plays whatever is appended to its file after it is opened, and silence otherwise. Removing
 * the file unplugs it.
 */
#include <alsa/asoundlib.h>
#include <alsa/pcm_external.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/timerfd.h>

enum { RATE_HZ = 48000, CHANNELS = 2, FRAME_BYTES = 4, TICK_NS = 20000000 };

typedef struct {
    snd_pcm_ioplug_t plug;
    int audio;
    double started_s; /* 0 while stopped */
} Microphone;

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static int on_start(snd_pcm_ioplug_t *plug) {
    const struct itimerspec ticks = {{0, TICK_NS}, {0, TICK_NS}};
    ((Microphone *)plug->private_data)->started_s = now_s();
    return timerfd_settime(plug->poll_fd, 0, &ticks, NULL);
}

static int on_stop(snd_pcm_ioplug_t *plug) {
    ((Microphone *)plug->private_data)->started_s = 0;
    return 0;
}

/* Like hardware, it hands over whole periods. */
static snd_pcm_uframes_t unread_frames(const snd_pcm_ioplug_t *plug) {
    const Microphone *self = plug->private_data;
    if (self->started_s == 0) return 0;
    const snd_pcm_uframes_t captured = (now_s() - self->started_s) * RATE_HZ;
    return captured - captured % plug->period_size - plug->appl_ptr;
}

static snd_pcm_sframes_t on_pointer(snd_pcm_ioplug_t *plug) {
    const snd_pcm_uframes_t unread = unread_frames(plug);
    if (unread >= plug->buffer_size) return -EPIPE; /* overflow */
    return (plug->appl_ptr + unread) % plug->buffer_size;
}

static snd_pcm_sframes_t on_transfer(snd_pcm_ioplug_t *plug, const snd_pcm_channel_area_t *areas,
                                     snd_pcm_uframes_t offset, snd_pcm_uframes_t frames) {
    const Microphone *self = plug->private_data;
    char *out = (char *)areas->addr + offset * FRAME_BYTES;
    memset(out, 0, frames * FRAME_BYTES);
    return read(self->audio, out, frames * FRAME_BYTES) < 0 ? -EIO : (snd_pcm_sframes_t)frames;
}

static int on_poll(snd_pcm_ioplug_t *plug, struct pollfd *fds, unsigned count,
                   unsigned short *events) {
    const Microphone *self = plug->private_data;
    struct stat file;
    uint64_t ticks;
    (void)count;
    if (fstat(self->audio, &file) < 0 || file.st_nlink == 0) return -ENODEV;
    /* After an overflow PortAudio prepares the stream again and expects it to start itself. */
    if (plug->state == SND_PCM_STATE_PREPARED) snd_pcm_start(plug->pcm);
    if (read(fds->fd, &ticks, sizeof ticks) < 0 && errno != EAGAIN) return -errno;
    *events = unread_frames(plug) >= plug->period_size ? POLLIN : 0;
    return 0;
}

static int on_close(snd_pcm_ioplug_t *plug) {
    Microphone *self = plug->private_data;
    close(self->audio);
    close(plug->poll_fd);
    free(self);
    return 0;
}

static const snd_pcm_ioplug_callback_t CALLBACKS = {
    .start = on_start,
    .stop = on_stop,
    .prepare = on_stop,
    .pointer = on_pointer,
    .transfer = on_transfer,
    .poll_revents = on_poll,
    .close = on_close,
};

static void constrain(snd_pcm_ioplug_t *plug) {
    const unsigned access = SND_PCM_ACCESS_RW_INTERLEAVED, format = SND_PCM_FORMAT_S16_LE;
    snd_pcm_ioplug_set_param_list(plug, SND_PCM_IOPLUG_HW_ACCESS, 1, &access);
    snd_pcm_ioplug_set_param_list(plug, SND_PCM_IOPLUG_HW_FORMAT, 1, &format);
    snd_pcm_ioplug_set_param_minmax(plug, SND_PCM_IOPLUG_HW_CHANNELS, CHANNELS, CHANNELS);
    snd_pcm_ioplug_set_param_minmax(plug, SND_PCM_IOPLUG_HW_RATE, RATE_HZ, RATE_HZ);
    snd_pcm_ioplug_set_param_minmax(plug, SND_PCM_IOPLUG_HW_PERIOD_BYTES, 3840, 65536);
    snd_pcm_ioplug_set_param_minmax(plug, SND_PCM_IOPLUG_HW_PERIODS, 8, 64);
}

SND_PCM_PLUGIN_DEFINE_FUNC(usb_microphone) {
    snd_config_t *setting;
    const char *path;
    (void)root;
    if (stream != SND_PCM_STREAM_CAPTURE || snd_config_search(conf, "file", &setting) < 0 ||
        snd_config_get_string(setting, &path) < 0)
        return -EINVAL;
    const int audio = open(path, O_RDONLY | O_CLOEXEC);
    if (audio < 0) return -ENODEV;
    if (flock(audio, LOCK_EX | LOCK_NB) < 0) {
        close(audio);
        return -EBUSY;
    }
    lseek(audio, 0, SEEK_END);

    Microphone *self = calloc(1, sizeof *self);
    self->audio = audio;
    self->plug = (snd_pcm_ioplug_t){
        .version = SND_PCM_IOPLUG_VERSION,
        .name = "USB microphone",
        .callback = &CALLBACKS,
        .private_data = self,
        .poll_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC),
        .poll_events = POLLIN,
    };
    const int status = snd_pcm_ioplug_create(&self->plug, name, stream, mode);
    if (status < 0) return status;
    constrain(&self->plug);
    *pcmp = self->plug.pcm;
    return 0;
}

SND_PCM_PLUGIN_SYMBOL(usb_microphone)
