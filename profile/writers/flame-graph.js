// SPDX-License-Identifier: GPL-3.0-or-later
// Zoom and search for a flame graph. Click a frame to zoom, press / to search and Escape to reset.
'use strict';

const SVG = 'http://www.w3.org/2000/svg';
const XHTML = 'http://www.w3.org/1999/xhtml';
const details = document.getElementById('details');
const summary = details.textContent;

// Each frame comes before its descendants, and siblings go from left to right.
const frames = Array.from(document.querySelectorAll('.frame'), element => ({
    element,
    name: element.querySelector('text').textContent.toLowerCase(),
    start: Number(element.dataset.start),
    end: Number(element.dataset.start) + Number(element.dataset.weight),
    depth: Number(element.dataset.depth),
}));
const root = frames[0];

function zoom(focus) {
    const percent = weight => `${100 * weight / (focus.end - focus.start)}%`;

    for (const frame of frames) {
        const start = Math.max(frame.start, focus.start);
        const end = Math.min(frame.end, focus.end);

        frame.element.classList.toggle('hidden', start >= end);
        frame.element.classList.toggle('ancestor', frame.depth < focus.depth);
        if (start < end) {
            frame.element.setAttribute('x', percent(start - focus.start));
            frame.element.setAttribute('width', percent(end - start));
        }
    }
}

// The query is plain text, since C++ names are full of what a regular expression would act on.
// Returns the share of the time under matching frames, where nested matches count once.
function search(query) {
    const wanted = query.toLowerCase();
    let matched = 0;
    let countedUpTo = 0;

    for (const frame of frames) {
        const matches = wanted !== '' && frame !== root && frame.name.includes(wanted);

        frame.element.classList.toggle('match', matches);
        if (matches && frame.start >= countedUpTo) {
            matched += frame.end - frame.start;
            countedUpTo = frame.end;
        }
    }
    return matched / root.end;
}

function append(parent, namespace, tag, attributes) {
    const element = document.createElementNS(namespace, tag);

    for (const [name, value] of Object.entries(attributes))
        element.setAttribute(name, value);
    return parent.appendChild(element);
}

// Made here so that a viewer which runs no script shows no dead controls.
function addControls() {
    const area = append(document.documentElement, SVG, 'foreignObject',
                        {x: 0, y: 29, width: '99.2%', height: 26});
    const bar = append(area, XHTML, 'div', {style: 'text-align: right; font: 12px sans-serif'});
    const matched = append(bar, XHTML, 'span', {id: 'matched'});
    const input = append(bar, XHTML, 'input',
                         {id: 'search', placeholder: 'Search (/)', style: 'margin: 0 6px'});
    const button = append(bar, XHTML, 'button', {id: 'reset'});

    function showMatches() {
        const share = search(input.value);

        matched.textContent = input.value ? `Matched: ${(100 * share).toFixed(1)}%` : '';
    }

    function reset() {
        input.value = '';
        showMatches();
        zoom(root);
    }

    button.textContent = 'Reset';
    button.addEventListener('click', reset);
    input.addEventListener('input', showMatches);
    window.addEventListener('keydown', event => {
        if (event.key === 'Escape') {
            reset();
        } else if (event.key === '/' && event.target !== input) {
            event.preventDefault();
            input.focus();
        }
    });
}

for (const frame of frames) {
    const tooltip = frame.element.querySelector('title').textContent;

    frame.element.addEventListener('click', () => zoom(frame));
    frame.element.addEventListener('mouseenter', () => details.textContent = tooltip);
    frame.element.addEventListener('mouseleave', () => details.textContent = summary);
}

// As an image the graph scales; as a page it fills the window and its text keeps its size.
document.documentElement.removeAttribute('viewBox');
document.documentElement.setAttribute('width', '100%');
if (root)
    addControls();
