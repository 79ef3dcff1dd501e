#pragma once

// `check` compiles the whole client after this, as an Unreal module's precompiled header would come before it. Each
// macro has the name and the form of one of Unreal's or Windows', and spoils any code that it reaches.

// The engine has included the standard library already, and that is not what is being tested.
#include <bits/stdc++.h>

#define check(...) @
#define checkf(...) @
#define verify(...) @
#define ensure(...) @
#define TEXT(...) @
#define PI @
#define DELTA @
#define INDEX_NONE @
#define LIKELY(...) @
#define UNLIKELY(...) @

#define min(...) @
#define max(...) @
#define near @
#define far @
#define small @
#define interface @
#define IN @
#define OUT @
#define ERROR @
#define DELETE @
#define OPTIONAL @
#define Yield(...) @
#define GetObject @
#define GetMessage @
#define SendMessage @
#define PostMessage @
#define CreateFile @
#define ReplaceFile @
#define ReportEvent @
