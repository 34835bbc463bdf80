#include "sched/graph/dot_attributes.h"

#include <string.h>
#include <strings.h>

static const DotAttribute attributes[] = {
    {"latency", DOT_ON_NODE | DOT_ON_EDGE, "a [latency=2], or a -> b [latency=2]",
     " lat delay cycles cycle time duration cost weight wcet "},
    {"distance", DOT_ON_EDGE, "a -> b [distance=1]", " dist omega iterations carried "},
    {"hold", DOT_ON_NODE, "a [hold=2]", " occupancy busy interval throughput "},
    {"engine", DOT_ON_NODE, "a [engine=alu]", " unit resource fu processor "},
    {"op", DOT_ON_NODE, "a [op=add]", " ops operation operator instruction kind "},
    {"opcode", DOT_ON_NODE, "a [opcode=add]", ""},
    {"type", DOT_ON_NODE, "a [type=add]", ""},
    {"label", DOT_ON_NODE, "a [label=add]", ""},
    {"slots", DOT_ON_GRAPH, "slots=\"alu=2,mem=1\", outside any subgraph",
     " resources units engines machine "},
    {"loop", DOT_ON_GRAPH, "loop=true, outside any subgraph", " cyclic modulo pipeline "},
};

static const char cosmetic[] =
    " _background _draw_ _hdraw_ _hldraw_ _ldraw_ _tdraw_ _tldraw_ area arrowhead arrowsize "
    "arrowtail bb beautify bgcolor center charset class cluster clusterrank color colorscheme "
    "comment compound concentrate constraint Damping decorate defaultdist description dim dimen "
    "dir diredgeconstraints distortion dpi edgehref edgetarget edgetooltip edgeURL epsilon esep "
    "fillcolor fixedsize fontcolor fontname fontnames fontpath fontsize forcelabels gradientangle "
    "group head_lp headclip headhref headlabel headport headtarget headtooltip headURL height href "
    "id image imagepath imagepos imagescale inputscale K key label label_scheme labelangle "
    "labeldistance labelfloat labelfontcolor labelfontname labelfontsize labelhref labeljust "
    "labelloc labeltarget labeltooltip labelURL landscape layer layerlistsep layers layerselect "
    "layersep layout len levels levelsgap lhead lheight linelength lp ltail lwidth margin maxiter "
    "mclimit mindist minlen mode model name newrank nodesep nojustify normalize notranslate "
    "nslimit nslimit1 oneblock ordering orientation outputorder overlap overlap_scaling "
    "overlap_shrink pack packmode pad page pagedir pencolor penwidth peripheries pin pos quadtree "
    "quantum radius rank rankdir ranksep ratio rects regular remincross repulsiveforce resolution "
    "root rotate rotation samehead sametail samplepoints scale searchsize sep shape shapefile "
    "showboxes sides skew smoothing sortv splines start style stylesheet tail_lp tailclip tailhref "
    "taillabel tailport tailtarget tailtooltip tailURL target TBbalance title tooltip truecolor "
    "URL vertices viewport voro_margin width xdotversion xlabel xlp z ";

static bool is_listed(const char *list, const char *word,
                      int (*compare)(const char *, const char *, size_t))
{
    size_t size = strlen(word);
    for (const char *p = list; size && *p && p[1]; p = strchr(p + 1, ' '))
        if (compare(p + 1, word, size) == 0 && p[1 + size] == ' ')
            return true;
    return false;
}

const DotAttribute *dot_attribute(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (strcmp(key, attributes[i].key) == 0)
            return &attributes[i];
    return NULL;
}

const DotAttribute *dot_attribute_like(const char *key, DotPlace place)
{
    const char *keys[COUNT_OF(attributes)];
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        keys[i] = attributes[i].key;
        if ((attributes[i].places & place) && is_listed(attributes[i].synonyms, key, strncasecmp))
            return &attributes[i];
    }
    const char *nearest = nearest_name(key, keys, COUNT_OF(keys));
    return nearest ? dot_attribute(nearest) : NULL;
}

bool dot_is_cosmetic(const char *key, DotPlace place)
{
    /* Graphviz has these two in one place each. Elsewhere, task graphs use them for costs. */
    if (strcmp(key, "weight") == 0)
        return place == DOT_ON_EDGE;
    if (strcmp(key, "size") == 0)
        return place & (DOT_ON_GRAPH | DOT_ON_SUBGRAPH);
    return is_listed(cosmetic, key, strncmp);
}
