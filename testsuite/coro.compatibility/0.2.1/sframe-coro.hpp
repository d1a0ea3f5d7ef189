// SPDX-License-Identifier: MIT
// A stack trace as a C++ value, for C++17 and later. Link with sframe-coro-hooks.
#ifndef SFRAME_CORO_HPP
#define SFRAME_CORO_HPP

#include <sframe-coro-hooks.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <ostream>
#include <string_view>
#include <sys/mman.h>
#include <tuple>
#include <unistd.h>
#include <vector>

namespace sframe_coro
{

// The frames, innermost first, as sframe_coro_collect gives them. Taking one looks up no name.
class trace
{
public:
    using const_iterator = std::vector<std::uint64_t>::const_iterator;

    trace() noexcept = default;

    // From its caller, less `skip` frames.
    [[gnu::noinline]] static trace current(std::size_t skip = 0, std::size_t max_depth = SIZE_MAX)
    {
        sframe_coro_cursor cursor;
        std::uint64_t unwanted;

        sframe_coro_start(&cursor, nullptr);
        sframe_coro_collect(&cursor, &unwanted, nullptr, 1);
        while (skip > 0 && sframe_coro_collect(&cursor, &unwanted, nullptr, 1) == 1)
            skip--;
        return drain(cursor, max_depth);
    }

    // A suspended coroutine and its awaiters, given its handle's address().
    static trace of_task(const void *coroutine)
    {
        sframe_coro_cursor cursor;

        sframe_coro_start_task(&cursor, nullptr, reinterpret_cast<std::uintptr_t>(coroutine));
        return drain(cursor, SIZE_MAX);
    }

    // The first throw of the exception that is being handled. Empty if there is none.
    static trace from_current_exception()
    {
        trace taken;

        taken.resize(SFRAME_CORO_EXCEPTION_FRAMES);
        taken.resize(sframe_coro_exception_collect(taken.pcs_.data(), taken.marks_.data(),
                                                   SFRAME_CORO_EXCEPTION_FRAMES));
        taken.pcs_.shrink_to_fit();
        taken.marks_.shrink_to_fit();
        return taken;
    }

#ifdef __cpp_exceptions
    static trace from_exception(const std::exception_ptr &exception)
    {
        try {
            if (exception)
                std::rethrow_exception(exception);
        } catch (...) {
            return from_current_exception();
        }
        return {};
    }
#endif

    bool empty() const noexcept { return pcs_.empty(); }
    std::size_t size() const noexcept { return pcs_.size(); }
    const_iterator begin() const noexcept { return pcs_.begin(); }
    const_iterator end() const noexcept { return pcs_.end(); }
    std::uint64_t operator[](std::size_t index) const noexcept { return pcs_[index]; }

    // The frame's enum sframe_coro_mark bits.
    unsigned marks(std::size_t index) const noexcept { return marks_[index]; }
    bool is_awaiter(std::size_t index) const noexcept
    {
        return (marks_[index] & SFRAME_CORO_MARK_AWAITER) != 0;
    }

    friend bool operator==(const trace &a, const trace &b) noexcept { return a.key() == b.key(); }
    friend bool operator!=(const trace &a, const trace &b) noexcept { return !(a == b); }
    friend bool operator<(const trace &a, const trace &b) noexcept { return a.key() < b.key(); }
    friend bool operator>(const trace &a, const trace &b) noexcept { return b < a; }
    friend bool operator<=(const trace &a, const trace &b) noexcept { return !(b < a); }
    friend bool operator>=(const trace &a, const trace &b) noexcept { return !(a < b); }

    // Names and lines, as sframe_coro_print_trace writes them. If that fails, so does the stream.
    friend std::ostream &operator<<(std::ostream &stream, const trace &printed)
    {
        if (printed.empty())
            return stream;

        const memory_file file;
        char text[1024];
        ssize_t count = -1;

        if (file.descriptor >= 0 &&
            sframe_coro_print_trace(file.descriptor, printed.pcs_.data(), printed.marks_.data(),
                                    static_cast<int>(printed.size())) == 0) {
            for (off_t at = 0; (count = pread(file.descriptor, text, sizeof text, at)) > 0;
                 at += count)
                stream.write(text, count);
        }
        if (count < 0)
            stream.setstate(std::ios_base::failbit);
        return stream;
    }

private:
    struct memory_file {
        memory_file() = default;
        memory_file(const memory_file &) = delete;
        memory_file &operator=(const memory_file &) = delete;
        ~memory_file()
        {
            if (descriptor >= 0)
                close(descriptor);
        }

        const int descriptor = memfd_create("trace", MFD_CLOEXEC);
    };

    static trace drain(sframe_coro_cursor &cursor, std::size_t max_depth)
    {
        constexpr std::size_t batch = 64;
        std::uint64_t pcs[batch];
        std::uint8_t marks[batch];
        trace taken;

        while (
            int count = sframe_coro_collect(
                &cursor, pcs, marks, static_cast<int>(std::min(batch, max_depth - taken.size())))) {
            taken.pcs_.insert(taken.pcs_.end(), pcs, pcs + count);
            taken.marks_.insert(taken.marks_.end(), marks, marks + count);
        }
        return taken;
    }

    void resize(int count)
    {
        pcs_.resize(static_cast<std::size_t>(count));
        marks_.resize(static_cast<std::size_t>(count));
    }

    std::tuple<const std::vector<std::uint64_t> &, const std::vector<std::uint8_t> &>
    key() const noexcept
    {
        return {pcs_, marks_};
    }

    std::vector<std::uint64_t> pcs_;
    std::vector<std::uint8_t> marks_;
};

} // namespace sframe_coro

template <> struct std::hash<sframe_coro::trace> {
    std::size_t operator()(const sframe_coro::trace &hashed) const noexcept
    {
        const char *bytes = hashed.empty() ? "" : reinterpret_cast<const char *>(&*hashed.begin());

        return std::hash<std::string_view>()({bytes, hashed.size() * sizeof(std::uint64_t)});
    }
};

#endif
